import itertools
import time

import pytest

from merchant_client.importers import import_rows
from merchant_client.store.dataset import load
from shared.errors import UserError

HEAD = "order_id,email,product_id,quantity,price,timestamp,status\n"


def counts(report):
    assert report.read == report.stored + report.known + report.skipped
    return report.stored, report.known, report.skipped


def test_ids_are_text(shop):
    ids = ["007", "7", "1E5", "NA", "A/7", "null", "a/7"]
    shop.file("product_id,product_name,timestamp\n" + "".join(f"{id_},Tea,2026-01-05\n" for id_ in ids))
    assert shop.rows("product_id") == ids


def test_identical_rows_stay_apart_and_a_second_import_changes_nothing(shop):
    file = HEAD + "1,a@x.org,tea,1,2,2026-01-05 10:00,\n" * 2 + ",a@x.org,tea,1,2,2026-01-06 10:00,\n" * 2
    assert counts(shop.file(file)) == (4, 0, 0)
    revision = shop.store.revision()
    assert counts(shop.file(file)) == (0, 4, 0)
    assert shop.store.revision() == revision
    assert counts(shop.file(file + "2,a@x.org,tea,1,2,2026-01-07 10:00,\n")) == (1, 4, 0)
    assert list(load(shop.store).purchases["quantity"]) == [2, 2, 1]


@pytest.mark.parametrize(
    ("lines", "expected", "stored"),
    [
        (["jam,1,3,2026-01-06", "tea,2,2,2026-01-06"], ["tea 2", "jam 1"], 0),
        (["tea,2,2,2026-01-06"], ["tea 2", "jam 1"], 0),
        (["tea,1,2,2026-01-06", "jam,1,3,2026-01-06"], ["tea 1", "jam 1"], 1),
        (["tea,2,2,2026-01-06", "egg,1,3,2026-01-06"], ["tea 2", "jam 1", "egg 1"], 1),
        (["tea,2,2,2026-01-06", "jam,1,3,2026-01-06", "egg,1,3,2026-01-06"], ["tea 2", "jam 1", "egg 1"], 1),
    ],
)
def test_one_changed_order_is_found_among_those_that_are_the_same(shop, lines, expected, stored):
    def export(middle):
        rows = ["1,a@x.org,pot,1,9,2026-01-05", *(f"2,a@x.org,{line}" for line in middle), "3,,cup,1,4,2026-01-07"]
        return HEAD + "".join(f"{row},paid\n" for row in rows)

    shop.file(export(["tea,2,2,2026-01-06", "jam,1,3,2026-01-06"]))
    assert counts(shop.file(export(lines))) == (stored, len(lines) + 2 - stored, 0)
    assert shop.rows("product_id quantity") == ["pot 1", *expected, "cup 1"]


@pytest.mark.parametrize(
    ("states", "bought"),
    [
        (["paid", "refunded"], False),
        (["", "Cancelled"], False),
        (["pending", "failed"], False),
        (["failed", "completed"], True),
        (["paid", "partially_refunded"], True),
    ],
)
def test_the_later_state_holds_in_whichever_order_exports_come(new_shop, states, bought):
    for order in (states, states[::-1]):
        shop = new_shop()
        for status in order:
            shop.file(f"{HEAD}1,a@x.org,tea,1,2,2026-01-05 10:00,{status}\n1,,jam,1,3,,\n")
        assert shop.rows("email product_id") == ["a@x.org tea", "a@x.org jam"] * bought


def test_one_refunded_line_leaves_the_rest_of_its_order(shop):
    paid = HEAD + "1,a@x.org,tea,3,2,2026-01-05,paid\n1,a@x.org,jam,1,3,2026-01-05,paid\n"
    shop.file(paid)
    report = shop.file(HEAD + "1,a@x.org,tea,2,2,2026-01-05,paid\n1,a@x.org,jam,1,3,2026-01-05,refunded\n")
    assert report.updated == 2
    shop.file(paid)
    assert shop.rows("product_id quantity") == ["tea 2"]


def test_returns_cancel_the_purchase_they_match_in_any_order_of_files(new_shop):
    files = [
        "1,a@x.org,tea,2,2,2026-01-05,\n2,a@x.org,tea,5,2,2026-01-06,\n3,b@x.org,tea,2,2,2026-01-07,\n",
        "C1,a@x.org,tea,-2,2,2026-01-08,\n4,a@x.org,tea,2,2,2026-01-09,\n",
        "2,,tea,-1,2,2026-02-01,refunded\n",
    ]
    for order in itertools.permutations(files):
        shop = new_shop()
        for file in order:
            shop.file(HEAD + file)
        assert shop.rows("order_id email quantity") == ["2 a@x.org 4", "3 b@x.org 2", "4 a@x.org 2"]
        assert counts(shop.file(shop.export("orders"))) == (0, 3, 0)


def test_a_return_without_a_purchase_is_reported(shop):
    report = shop.file(HEAD + "1,,tea,4,2,2026-01-05,\n2,,tea,-4,0,2026-01-06,\n3,,tea,-1,2,2026-01-07,\n")
    assert report.notes == ["1 returns match no purchase so far, and cancel nothing (line 3)."]
    assert shop.rows("quantity") == ["3"]


def test_an_id_used_by_two_customers_is_two_orders(shop):
    shop.file(HEAD + "1,a@x.org,tea,1,2,2026-01-05 10:00,\n")
    shop.file(HEAD + "1,b@x.org,tea,1,2,2026-01-05 15:00,\n")
    shop.file(HEAD + "1,,tea,1,2,2026-03-05 15:00,\n")
    assert shop.store.counts().orders == 3


def test_an_order_from_the_api_and_from_an_export_counts_once(shop):
    row = {"order_id": 1, "customer": {"customer_id": 9}, "product_id": "tea", "timestamp": "2026-01-05T10:00:31Z"}
    assert [counts(import_rows(shop.store, "orders", [row])) for _ in range(2)] == [(1, 0, 0), (0, 1, 0)]
    assert counts(shop.file(HEAD + "1,a@x.org,tea,1,2,2026-01-05 10:00,\n")) == (0, 1, 0)


def test_an_order_takes_its_first_time_even_from_a_later_file(shop):
    shop.file(HEAD + "1,a@x.org,tea,1,2,2026-01-05 18:00,\n")
    shop.file(HEAD + "1,a@x.org,jam,1,2,2026-01-05 12:00,\n")
    assert load(shop.store).purchases[["order", "day"]].to_numpy().tolist() == [[0, 20458.5]] * 2


def test_rows_without_an_order_id_are_grouped_by_customer_and_time(shop):
    lines = ["a@x.org,tea,2026-01-05", "a@x.org,jam,2026-01-05", ",tea,2026-01-06", ",jam,2026-01-06"]
    lines += [",tea,2026-01-07 10:31", ",jam,2026-01-07 10:31", "b@x.org,tea,2026-01-07 10:31"]
    shop.file("\n".join(["email,product_id,timestamp", *lines]))
    assert list(load(shop.store).purchases["order"]) == [0, 0, 1, 2, 3, 3, 4]


def test_each_skip_has_its_reason_and_lines(shop):
    lines = ['1,,"tea\nbags",1,2,2026-01-05,', "", "2,,Shipping,1,2,2026-01-05,", "3,,tea,two,2,2026-01-05,"]
    lines += ["4,,,1,2,2026-01-05,", "5,,tea,1,2,soon,", "6,,tea,1,2,2062-01-05,", "7,,tea,1,2,2026-01-05,void"]
    report = shop.file(HEAD + "\n".join([*lines, "8,,tea,1,2,50,2026-01-05,paid", HEAD]))
    assert counts(report) == (1, 0, 8)
    assert {skip.reason: skip.lines for skip in report.skips} == {
        "shipping, a fee or a tip": [5],
        "a quantity that is no number": [6],
        "no product": [7],
        "a timestamp that cannot be read": [8],
        "a time in the future": [9],
        "failed, cancelled or refunded": [10],
        "more cells than the header has": [11],
        "a repeat of the header": [12],
    }


def test_a_listed_product_is_never_taken_for_a_fee(shop):
    shop.file("product_id,product_name\nc1,Tips\n")
    assert counts(shop.file("product_name,timestamp\nTips,2026-01-05\nTip,2026-01-05\n")) == (1, 0, 1)


def test_one_faulty_row_refuses_a_whole_api_call(shop):
    rows = [{"product_id": "tea", "timestamp": "2026-01-05"}, {"product_id": "tea", "timestamp": "2062-01-05"}]
    with pytest.raises(UserError, match=r"row 2 .*future"):
        import_rows(shop.store, "orders", rows)
    assert shop.store.revision() == 0
    assert counts(import_rows(shop.store, "orders", [])) == (0, 0, 0)


def test_a_raised_quantity_is_an_update_that_the_old_export_does_not_undo(shop):
    old, new = (f"{HEAD}1,a@x.org,tea,{quantity},2,2026-01-05,paid\n" for quantity in (1, 3))
    assert [shop.file(file).updated for file in (old, new, old, new)] == [0, 1, 0, 0]
    row = {"order_id": 1, "email": "a@x.org", "product_id": "tea", "timestamp": "2026-01-05", "quantity": 4}
    assert (import_rows(shop.store, "orders", [row]).updated, shop.rows("quantity")) == (1, ["4"])


@pytest.mark.parametrize(
    "newer", ["2,2,2026-01-05,partially refunded\n", "2,2,2026-01-05,\n2,,jam,0,2,2026-01-09,\n", "0,2,2026-01-05,\n"]
)
def test_an_export_from_before_a_refund_is_no_edit(shop, newer):
    shop.file(f"{HEAD}1,a@x.org,tea,{newer}")
    before = shop.rows("quantity")
    shop.file(f"{HEAD}1,a@x.org,tea,3,2,2026-01-05,paid\n")
    assert shop.rows("quantity") == before


@pytest.mark.parametrize(
    "bad", [{"quantity": float("nan")}, {"price": "NaN"}, {"email": {}}, {"customer": {"phone": []}}, {"order_id": [1]}]
)
def test_the_api_refuses_a_value_that_no_cell_could_hold(shop, bad):
    row = {"product_id": "tea", "timestamp": "2026-01-05", "shipping_address": {"town": "Ely"}}
    with pytest.raises(UserError, match="row 2"):
        import_rows(shop.store, "orders", [row, row | bad])
    assert import_rows(shop.store, "orders", [row]).stored == 1


def test_prices_paid_change_the_catalogues_revision_once_in_a_while(shop, monkeypatch):
    def sell(*days):
        for day in days:
            import_rows(shop.store, "orders", [{"product_id": "tea", "price": day, "timestamp": f"2026-01-0{day}"}])
        return shop.store.catalogue_revision()

    first, now = sell(1), time.time()
    assert sell(2, 3, 4) == first
    for wait in (1, 2):
        monkeypatch.setattr(time, "time", lambda wait=wait: now + wait * 700)
        assert sell() == sell(4 + wait) == first + wait


def test_an_order_that_is_not_paid_can_still_fail(shop):
    for status in ("Not paid", "Failed"):
        shop.file(f"order_id,product_id,timestamp,status\n1,tea,2026-01-05,{status}\n")
    assert shop.rows("product_id") == []


def test_a_line_added_to_a_known_order_outdates_the_customers_kept_lists(shop):
    file = HEAD + "1,a@x.org,tea,1,2,2026-01-05 10:00,\n2,b@x.org,jam,1,2,2026-01-06 10:00,\n"
    shop.file(file)
    with shop.store.writing() as db:
        db.execute("INSERT INTO unchanged SELECT customer, 1 FROM contact")
    shop.file(file + "1,a@x.org,jam,1,2,2026-01-05 10:00,\n")
    with shop.store.reading() as db:
        assert db.execute("SELECT email FROM unchanged JOIN contact USING (customer)").fetchall() == [("b@x.org",)]
