import pandas as pd
import pytest

from shared.errors import UserError
from simulations.reports.findings import Report, Table
from simulations.research import Scores, Synthetic
from simulations.studies import ecf, haer
from simulations.studies.running import Study, conduct


def test_a_stopped_run_resumes_unless_its_data_has_changed(tmp_path):
    done, stop = [], {"second"}

    def step(name):
        if name in stop:
            raise KeyboardInterrupt
        done.append(name)
        return Scores(pd.DataFrame({"shop": ["a"], "method": [name], "F1": [len(name)]}))

    def run(run):
        scores = run.steps({"first": lambda: step("first"), "second": lambda: step("second")})
        return Report("Study", [Table("t", "T", "", [{"first": scores.mean("F1", "first")}])], [])

    def conducted(data):
        return conduct(Study(run, "purchases", 1), data, False, 0, None, tmp_path / "out")

    data, other = (Synthetic(shops=1, customers=5, seed=seed).write(tmp_path / str(seed)) for seed in range(2))
    with pytest.raises(KeyboardInterrupt):
        conducted(data)
    stop.clear()
    output = conducted(data)
    assert done == ["first", "second"]
    assert output.tables[0].rows == [{"first": 5}]
    assert output.synthetic
    conducted(other)
    assert done == ["first", "second"] * 2


def test_data_that_a_study_cannot_use_is_refused(tmp_path):
    data, of_reviews = Synthetic(shops=2, customers=5).write(tmp_path / "data"), Study(None, "reviews", 1)
    for study, given, message in [
        (ecf.STUDY, data, "needs 3 shops with orders"),
        (of_reviews, data, "has no reviews"),
        (of_reviews, None, "give --data PATH"),
    ]:
        with pytest.raises(UserError, match=message):
            conduct(study, given, False, 0, None, tmp_path / "out")


def test_reviews_without_stars_are_refused_where_stars_are_the_test(tmp_path):
    (file := tmp_path / "reviews.csv").write_text("customer_id,product_id,text\nc1,tea,Lovely tea\n")
    with pytest.raises(UserError, match="nothing could be tested"):
        conduct(haer.STUDY, file, True, 0, None, tmp_path / "out")
