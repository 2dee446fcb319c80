"""On real stores with shared barcodes, the defaults keep to their limits and each control finds its leak."""

import pytest

from simulations.audit import baskets, corrections, networks, pairs, people, sales


@pytest.fixture(scope="module")
def stores():
    return networks.observe("Stores", *networks.by_stores(), seed=0)


@pytest.fixture
def small(stores):
    return stores.shops[1]


def test_a_member_can_tell_who_shops_elsewhere_and_the_coordinator_cannot(stores):
    member, coordinator = people.membership(stores)
    assert member.default > 0.95
    assert coordinator.default == pytest.approx(0.5, abs=0.02)


def test_the_members_of_a_cohort_cannot_be_told_apart_over_the_seasons(small):
    figure = people.beyond_cohorts(small, [0, 3, 6, 9, 12, 100, 200], seed=0)
    assert figure.default == pytest.approx(0.5, abs=0.005)
    assert figure.control > 0.6


def test_one_round_shows_far_less_than_individuals_would(small):
    figures = [*people.purchases(small, seed=0), people.weights(small, seed=0)]
    assert len(figures) >= 3
    assert all(figure.default < 0.7 < 0.75 < figure.control for figure in figures)


def test_no_basket_shows_between_nights(small):
    figures = list(baskets.nightly(small, [*range(30), 105], seed=0))
    assert len(figures) == 4
    assert all(figure.default < 0.01 < figure.control for figure in figures)


def test_no_basket_shows_in_four_sums_of_pairs_or_a_late_reveal(small):
    for figure in pairs.differences(small, networks.START, networks.START + 91, 20, seed=0):
        assert figure.default < 0.01 < 0.15 < figure.control


def test_a_refund_shows_no_basket_and_an_opt_out_far_less_than_it_would_alone(small):
    assert [(each.default, each.control > 0.5) for each in corrections.refunds(small, 10, seed=0)] == [(0, True)] * 2
    best_sellers, cold_start = corrections.opt_outs(small, 10, seed=0)
    assert best_sellers.default < 0.75 < 0.9 < best_sellers.control
    assert cold_start.default < 0.6 < 0.9 < cold_start.control


def test_a_shop_that_joins_shows_less_of_its_sales_than_public_knowledge(small):
    _, on_joining, _ = sales.shares(small, seed=0)
    assert on_joining.default < on_joining.guess < on_joining.control
