"""Lee et al. (2021), "Extrapolative Collaborative Filtering": its three tables, and the controls that it lacks."""

from functools import partial

from shared.errors import UserError
from simulations.reports.findings import Report
from simulations.studies.ecf import trials
from simulations.studies.ecf.tables import Results
from simulations.studies.running import Run, Step, Study

FEWEST_SHOPS = 3


def _run(run: Run) -> Report:
    shops, first = run.shops, run.seeds[0]
    if len(shops) < FEWEST_SHOPS:
        raise UserError(f"a network needs {FEWEST_SHOPS} shops with orders in shops/NAME/, and there are {len(shops)}")
    newcomer = list(shops)[0 if run.quick else -2]
    steps: dict[str, Step] = {}
    for seed in run.seeds:
        steps[f"Time split, seed {seed}"] = partial(trials.time_split, shops, seed, served=seed == first)
    steps["Size and age"] = partial(trials.growth, shops, newcomer, first, run.quick)
    for seed in run.seeds:
        steps[f"Last product, seed {seed}"] = partial(trials.paper_protocol, shops, seed)
    for link in 1, 0:
        steps[f"Synthetic control, link {link}"] = partial(trials.control, link, first, run.quick)
    return Results(shops, run.steps(steps), newcomer).report()


STUDY = Study(_run, needs="purchases", seeds=3)
