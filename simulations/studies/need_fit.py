"""Need-fit as ratings grow sparse, against its baselines and its NUD and NP variants."""

from dataclasses import replace
from functools import partial

import numpy as np

from merchant_client.models import need_fit, ratings
from simulations.reports.findings import Cell, Claim, Part, Plot, Point, Report, Table
from simulations.reports.league import League
from simulations.research import Rater, Scores, Shops, evaluate_ratings, some_ratings
from simulations.research.baselines import stars
from simulations.research.methods import rater
from simulations.studies.running import Run, Study

LEVELS = 100, 80, 60, 40, 0
PAPER_RULE, MEAN = "paper's rule", "mean rating"
VARIANTS = {"need-fit": need_fit.SERVED, PAPER_RULE: need_fit.PAPER, "NUD": need_fit.NUD, "NP": need_fit.NP}
RATERS: dict[str, Rater] = {
    **{name: rater(partial(need_fit.fit, settings=settings)) for name, settings in VARIANTS.items()},
    "user CF": stars.user_cf,
    "PMF": stars.pmf,
    "ConvMF": stars.conv_mf,
    "DeepFM": stars.deep_fm,
    MEAN: stars.mean_rating,
    "default": rater(ratings.fit),
    "always 4": lambda _: lambda _, products: np.full(len(products), 4.0),
}
PAPER_SAVINGS = {"user CF": 0.101, "PMF": 0.078, "ConvMF": 0.077, "DeepFM": 0.065}
PAPER = {"RMSE / that of need-fit": {name: 1 / (1 - saved) for name, saved in PAPER_SAVINGS.items()}}


def _with_ratings(shops: Shops, level: int, seed: int) -> Scores:
    """The other stars are deleted before the reviews are read. Their text stays."""
    split = {}
    for name, trial in some_ratings(shops, seed).items():
        reviews = trial.past.reviews
        kept = np.random.default_rng(seed).random(len(reviews)) < level / 100
        split[name] = replace(
            trial, past=replace(trial.past, reviews=reviews.assign(rating=reviews["rating"].where(kept)))
        )
    return evaluate_ratings(split, RATERS, seed).labelled(level=level)


def _run(run: Run) -> Report:
    levels = (100, 0) if run.quick else LEVELS
    scores = run.steps(
        {
            f"{level}% of ratings, seed {seed}": partial(_with_ratings, run.shops, level, seed)
            for seed in run.seeds
            for level in levels
        }
    )
    at = {level: League(scores.where(level=level), ["RMSE", "MAE"]) for level in levels}
    errors = {level: {name: at[level].scores.mean("RMSE", name) for name in RATERS} for level in levels}
    rows: list[dict[str, Cell]] = [{"ratings kept": f"{level}%", **errors[level]} for level in levels]
    drawn = [name for name in RATERS if name not in (PAPER_RULE, "NUD", "NP", "always 4")]
    points = [Point("", name, f"{level}% of ratings", errors[level][name]) for level in levels for name in drawn]
    variants = [
        Point("", name, f"{level}% of ratings", at[level].scores.compare("RMSE", name, "need-fit"))
        for level in levels
        for name in ("NUD", "NP")
    ]
    held = "A fifth of the reviews is held out, text and all. Default is what an agent serves."
    parts: list[Part] = [
        at[100].table("baselines", "With all ratings", held, RATERS, "need-fit", PAPER)[0],
        Table("sparsity", "RMSE as ratings are deleted", "Without ratings, the baselines cannot predict at all.", rows),
        Plot("", "RMSE (lower is better)", points, curves=True),
        Plot("NUD and NP against need-fit", "RMSE / that of need-fit", variants, curves=True),
    ]

    def always(text: str, among: tuple[int, ...], *others: str) -> Claim:
        evidence = {
            f"need-fit / {other}, {level}%": at[level].scores.compare("RMSE", "need-fit", other)
            for other in others
            for level in among
        }
        return Claim(text, evidence, "lower")

    claims = [
        *(always(f"Need-fit beats {name} however sparse the ratings.", levels[:-1], name) for name in PAPER_SAVINGS),
        always("It predicts well with no ratings (better than always saying 4).", (0,), "always 4"),
        always("Needs, attention and opposites help: it beats NUD.", levels, "NUD"),
        always("Weighing topics helps: it beats NP.", levels, "NP"),
        at[100].beats("The paper's own rule for stars beats the mean rating.", PAPER_RULE, MEAN, source="us"),
    ]
    notes = [
        "Need-fit, NUD and NP trust the fit as far as held-out reviews bear it out; the paper's rule trusts it fully.",
        "User CF is Surprise's, PMF and ConvMF are Cornac's and DeepFM is Torch-RecHub's. Each has one setting tuned "
        "on training ratings, and ConvMF is narrower than in its paper. NGCF is not run: Cornac's needs DGL, which "
        "does not load with this PyTorch.",
    ]
    return Report("Need-fit under sparsity", parts, claims, notes)


STUDY = Study(_run, needs="reviews", seeds=1, libraries=("cornac", "surprise", "tensorflow", "torch_rechub"))
