"""The shape of the BNCF that a network averages. The coordinator sizes its sums by it, and has no torch."""

from itertools import pairwise

LAYERS = (32, 64, 64, 32)
EMBEDDING = LAYERS[0]
TOWERS = 2 * sum((inputs + 1) * outputs for inputs, outputs in pairwise(LAYERS))
"""How many weights the two towers have."""
