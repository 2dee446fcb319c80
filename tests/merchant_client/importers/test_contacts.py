import pytest

from merchant_client.importers import import_rows
from merchant_client.store.terms import NAMES
from shared.errors import UserError
from shared.ranking.request import Customer


def buy(shop, product="tea", day=5, **row):
    return import_rows(shop.store, "orders", [{"product_id": product, "timestamp": f"2026-01-{day:02}", **row}])


def find(shop, **names):
    return shop.store.find_customer(Customer(**names))


def test_identities_on_one_row_are_one_customer(shop):
    buy(shop, "tea", email="Ines@X.org")
    first = find(shop, email=" ines@x.org")
    buy(shop, "jam", customer_id="007")
    assert find(shop, customer_id="007") != first
    shop.file("email,customer_id\nines@x.org,007\n")
    assert find(shop, customer_id="007") == first
    assert len(shop.store.history(first)) == 2
    assert find(shop, customer_id="7") is None


def test_customers_joined_by_a_placeholder_are_parted_with_their_returns(shop):
    till = "+44 20 7946 0000"
    buy(shop, email="c0@x.org", phone=till)
    buy(shop, day=6, email="c1@x.org", phone=till, quantity=-1)
    assert shop.rows("email") == []
    for n in (2, 3):
        buy(shop, day=6 + n, email=f"c{n}@x.org", phone=till)
    assert shop.rows("email phone") == ["c0@x.org -", "c2@x.org -", "c3@x.org -"]
    assert shop.store.counts().customers == 4
    assert (find(shop, phone=till), shop.store.identities("phone")) == (None, {})
    assert [buy(shop, phone=till).stored for _ in range(2)] == [1, 0]
    with pytest.raises(UserError, match="many customers share"):
        shop.store.forget(Customer(phone=till))


@pytest.mark.parametrize(
    "names", [{"email": "noemail@x.org"}, {"phone": "000-000-0000"}, {"customer_id": "0"}, {"customer_id": "Guest"}]
)
def test_well_known_placeholders_name_nobody(shop, names):
    assert buy(shop, **names).stored == 1
    assert shop.store.counts().customers == 0


def test_a_shared_browser_joins_its_first_customer_only(shop):
    view = {"event": "view", "product_id": "tea", "timestamp": "2026-01-05", "visitor_id": "b"}
    for names in ({}, {"email": "a@x.org"}, {"email": "b@x.org"}):
        import_rows(shop.store, "events", [view | names | {"event_id": str(names)}])
    assert [len(shop.store.history(find(shop, email=email))) for email in ("a@x.org", "b@x.org")] == [2, 1]
    assert find(shop, visitor_id="b") == find(shop, email="a@x.org")


def test_setting_the_country_joins_the_spellings_of_a_phone_number(shop):
    buy(shop, "tea", phone="020 7946 0958")
    buy(shop, "jam", phone="+442079460958")
    shop.store.update_settings(phone_region="GB")
    assert list(shop.store.identities("phone").values()) == ["+442079460958"]
    assert buy(shop, "tea", phone="020 7946 0958").known == 1


def test_an_opt_out_covers_every_identity_and_no_file_withdraws_it(shop):
    shop.file("email,opt_out\na@x.org,yes\nb@x.org,no\n")
    buy(shop, email="a@x.org", member_id="m1")
    allowed = [shop.store.may_look_up(Customer(**names)) for names in ({"member_id": "m1"}, {"email": "b@x.org"})]
    assert allowed == [False, True]
    with pytest.raises(UserError, match="true or false"):
        shop.file("email,opt_out\nb@x.org,perhaps\n")
    report = shop.file("member_id,opt_out\nm1,false\n")
    assert report.notes == ["1 opted out and stay so, until `customer opt-in` (line 2)."]
    assert not shop.store.may_look_up(Customer(email="a@x.org"))


def test_forget_leaves_no_trace_and_old_files_do_not_undo_it(shop):
    names = dict(zip(NAMES, ("marker@x.org", "+442079460123", "marker-m", "marker-c", "marker-v"), strict=True))
    when = {"product_id": "tea", "timestamp": "2026-01-05"}
    theirs = {
        "orders": [{**when, **names, "order_id": "marker-o"}, {**when, "order_id": "marker-o", "product_id": "jam"}],
        "reviews": [{**when, "customer_id": "marker-c", "text": "marker " * 2000}],
        "events": [{**when, **names, "event": "view"}, {**when, "visitor_id": "marker-v", "event": "cart"}],
    }
    for kind, rows in theirs.items():
        import_rows(shop.store, kind, rows)
    import_rows(shop.store, "orders", [{**when, "email": f"m{n}@x.org", "order_id": f"m{n}"} for n in range(900)])
    number = find(shop, email=names["email"])

    assert shop.store.forget(Customer(phone="+44 20 7946 0123"))
    for file in shop.store.home.iterdir():
        assert b"marker" not in file.read_bytes()
        assert b"2079460123" not in file.read_bytes()
    for kind, rows in theirs.items():
        assert import_rows(shop.store, kind, rows).skipped == len(rows)
    assert (len(shop.store.history(number)), shop.store.counts().orders) == (0, 900)
    assert not shop.store.may_look_up(Customer(email=names["email"]))


def test_a_forgotten_number_is_not_reused_and_a_forgotten_phone_survives_a_new_country(shop):
    buy(shop, phone="020 7946 0958")
    number = find(shop, phone="02079460958")
    shop.store.forget(Customer(phone="020 7946 0958"))
    shop.store.update_settings(phone_region="GB")
    assert buy(shop, phone="020 7946 0958").skipped == 1
    buy(shop, email="a@x.org")
    assert find(shop, email="a@x.org") > number


@pytest.mark.parametrize("answers", [(True, False), (False, True)])
def test_of_two_answers_on_marketing_at_one_time_the_refusal_stands(shop, answers):
    for accepts in answers:
        buy(shop, order_id=1, email="a@x.org", accepts_marketing=accepts)
    assert shop.rows("accepts_marketing", "customers") == ["false"]


def test_an_undated_file_does_not_undo_a_refusal_of_marketing(shop):
    buy(shop, email="a@x.org", accepts_marketing=False)
    report = shop.file("email,accepts_marketing\na@x.org,yes\n")
    assert shop.rows("accepts_marketing", "customers") == ["false"]
    assert "declined marketing" in str(report)
