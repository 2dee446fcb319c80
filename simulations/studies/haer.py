"""HAER against its baselines, with its alpha sweep, its attention ablations and a control without text."""

from dataclasses import replace
from functools import partial

from merchant_client.models import haer, ratings
from simulations.reports.findings import Part, Plot, Point, Report
from simulations.reports.league import League
from simulations.research import Rater, Scores, Shops, evaluate_ratings, some_ratings
from simulations.research.baselines import stars
from simulations.research.methods import rater
from simulations.studies.running import Run, Study

ALPHAS = 0, 0.3, 0.6, 0.8, 1
ABLATIONS = {"HAER-S": haer.HAER_S, "HAER-A": haer.HAER_A, "without text": haer.WITHOUT_TEXT}
BASELINES: dict[str, Rater] = {
    "LFM": stars.lfm,
    "SVD++": stars.svd_plus_plus,
    "HFT": stars.hft,
    "NARRE": stars.narre,
    "mean rating": stars.mean_rating,
    "default": rater(ratings.fit),
}


def _haer(settings: haer.Settings) -> Rater:
    return rater(lambda lesson: fitted.ratings if (fitted := haer.fit(lesson, settings)) else None)


def _measure(shops: Shops, raters: dict[str, Rater], seed: int) -> Scores:
    return evaluate_ratings(some_ratings(shops, seed), raters, seed)


def _run(run: Run) -> Report:
    alphas = (0, 0.6) if run.quick else ALPHAS
    sweep = {alpha: "HAER" if alpha == haer.SERVED.alpha else f"alpha {alpha}" for alpha in alphas}
    variants = {name: replace(haer.SERVED, alpha=alpha) for alpha, name in sweep.items()}
    groups = {"Alphas": variants, "Ablations": ABLATIONS}
    raters = {"Baselines": BASELINES} | {
        group: {name: _haer(settings) for name, settings in each.items()} for group, each in groups.items()
    }
    scores = run.steps(
        {
            f"{group}, seed {seed}": partial(_measure, run.shops, each, seed)
            for seed in run.seeds
            for group, each in raters.items()
        }
    )
    league = League(scores, ["RMSE", "MAE"])
    held = "A fifth of the reviews is held out, text and all. Default is what an agent serves."
    mixed = "Alpha is the part of sentiment in the ratings that are factorised. HAER has the paper's best, 0.6."
    levels = "HAER-S attends to sentiment words only, and HAER-A to reviews only."
    curve = [Point("", "", f"alpha {alpha}", scores.compare("RMSE", name, "HAER")) for alpha, name in sweep.items()]
    parts: list[Part] = [
        *league.table("baselines", "HAER and its baselines", held, ["HAER", *BASELINES], "HAER"),
        league.table("alpha", "The alpha sweep", mixed, sweep.values(), "HAER")[0],
        Plot("", "RMSE / that of HAER", curve, curves=True),
        *league.table("ablations", "Attention removed", levels, ["HAER", *ABLATIONS], "HAER"),
    ]
    claims = [
        league.beats("HAER beats LFM, SVD++ and HFT.", "HAER", "LFM", "SVD++", "HFT"),
        league.beats("HAER beats NARRE.", "HAER", "NARRE"),
        league.beats("Review text helps a factor model: HFT beats LFM.", "HFT", "LFM"),
        league.beats("The best alpha is 0.6.", "HAER", *(name for name in sweep.values() if name != "HAER")),
        league.beats("Each level of attention helps.", "HAER", "HAER-S", "HAER-A"),
        league.beats("HAER is better with text than without.", "HAER", "without text", source="us"),
    ]
    notes = [
        "HAER reads CBOW vectors here, and not BERT's. The paper's table of errors was not available.",
        "LFM and SVD++ are Surprise's, and HFT and NARRE are Cornac's. Each has one setting tuned on training ratings. "
        "Cornac's HFT does not shrink its biases, which hurts it on sparse data, and NARRE is narrower than in its "
        "paper. Neither library has DeepCoNN, and SATMCF is described too thinly to build.",
    ]
    return Report("HAER", parts, claims, notes)


STUDY = Study(_run, needs="reviews", seeds=1, libraries=("cornac", "surprise", "tensorflow"))
