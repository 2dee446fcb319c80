"""Other people's implementations of the papers' baselines, from the optional extras."""
