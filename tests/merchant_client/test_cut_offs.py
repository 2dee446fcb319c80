"""Two nights differ by nothing or by ten customers, whatever is corrected in between."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from merchant_client.contribution import Contribution
from merchant_client.cut_offs import CutOffs
from merchant_client.data import NOBODY
from tests.made_up import TEAS, shop_data

PEOPLE = 60
PAST = [
    (who, 40 + 20 * visit + who / 100, [who % 6, (who + visit + 1) % 6]) for who in range(PEOPLE) for visit in (0, 1)
]
CLOCK = [(0, 30, [0]), (0, 0, [0])]
BATCH = [(who, -20 - who / 100, [1]) for who in range(100, 110)] + [(100, -40, [1])]
KINDS = "sums", "storefront", "readout"


def night(orders, before=None):
    """The cut-offs, as kept on disk, and the lines that each lets out."""
    data = shop_data(TEAS, [*orders, *CLOCK])
    cut_offs = CutOffs.unpack((before or CutOffs()).advanced(data).pack())
    return cut_offs, {kind: lines(getattr(cut_offs, kind).applied(data)) for kind in KINDS}


def lines(data):
    return set(data.purchases[["customer", "product", "day"]].itertuples(index=False, name=None))


def differing(one, other):
    return {(who, day if who == NOBODY else 0) for who, _, day in one ^ other}


@settings(derandomize=True, max_examples=15, deadline=None)
@given(st.lists(st.tuples(st.sampled_from(["refund", "backdate", "opt out"]), st.integers(1, PEOPLE - 1)), max_size=3))
def test_no_two_nights_differ_by_fewer_than_ten_customers(corrections):
    orders, (cut_offs, first) = PAST, night(PAST)
    nights = [first]
    for kind, who in corrections:
        theirs = [order for order in orders if order[0] == who]
        changed = {"refund": theirs[1:], "backdate": [*theirs, (who, 50, [5])], "opt out": []}[kind]
        orders = [order for order in orders if order[0] != who] + changed
        cut_offs, let_out = night(orders, cut_offs)
        nights.append(let_out)
    for kind in KINDS:
        sizes = {len(differing(one[kind], other[kind])) for one in nights for other in nights}
        assert not sizes & set(range(1, 10))


@pytest.mark.parametrize("who", [7, NOBODY])
def test_after_a_refund_ten_customers_rest_until_the_next_batch(who):
    first, before = night([*PAST, (who, 45, [2, 3, 4])])
    second, after = night(PAST, first)
    assert [len(differing(before[kind], after[kind])) for kind in KINDS] == [10] * 3
    assert night(PAST, second)[1] == after
    assert night([*PAST, *BATCH], second)[1]["sums"] == night([*PAST, *BATCH])[1]["sums"]


def test_an_opt_out_counts_at_once_and_takes_the_past_of_nine_others_for_good():
    first, before = night(PAST)
    orders = [order for order in PAST if order[0] != 7]
    second, after = night(orders, first)
    gone = {who for who, _ in differing(before["sums"], after["sums"])}
    assert (len(gone), 7 in gone) == (10, True)
    companion = max(gone - {7})
    third, later = night([*orders, *BATCH, (companion, -21, [3])], second)
    assert third.sums.day > second.sums.day
    assert [(who, product) for who, product, _ in later["sums"] if who in gone] == [(companion, 3)]


def test_a_change_to_ten_customers_or_to_the_products_numbers_costs_no_other():
    first, _ = night(PAST)
    orders = [order for order in PAST if not 0 < order[0] <= 10]
    assert night(orders, first)[1] == night(orders)[1]
    data = shop_data(TEAS, [*PAST, *CLOCK])
    assert not len(first.advanced(data.renumbered(np.arange(len(TEAS))[::-1])).sums.resting)


def test_a_shop_with_under_ten_customers_left_to_count_keeps_its_sales_at_home():
    data = shop_data(TEAS, [*PAST[:30], *CLOCK])
    first, after = CutOffs().advanced(data), data.without_customers([7])
    contribution = Contribution(after, cut_off=first.advanced(after).sums)
    assert (contribution.is_safe, contribution.sales_are_safe) == (True, False)


def test_a_shop_with_no_orders_has_cut_offs_too():
    data = shop_data(TEAS, CLOCK)
    empty = replace(data, purchases=pd.DataFrame(data.purchases.iloc[:0]))
    assert not lines(CutOffs().advanced(empty).advanced(empty).storefront.applied(empty))
