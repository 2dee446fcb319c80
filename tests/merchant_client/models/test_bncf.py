from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.sparse import csr_array

from merchant_client.models import bncf
from merchant_client.models.bncf import losses
from merchant_client.models.bncf.towers import Towers
from merchant_client.models.lesson import Lesson
from shared.federation.bncf_shape import TOWERS
from tests.made_up import shop_data, two_tastes

FORMS = pytest.mark.parametrize("settings", [bncf.SERVED, bncf.PAPER], ids=["served", "paper"])


def set_by_hand(settings, customers, products):
    """Towers of one layer that multiplies by the identity."""
    network = Towers(len(customers), torch.zeros(len(products), 3), replace(settings, layers=(2, 2)))
    with torch.no_grad():
        for tower in network.towers:
            tower.layers[0].weight[:], tower.layers[0].bias[:] = torch.eye(2), 0
        network.customers[:], network.products[:] = torch.tensor(customers), torch.tensor(products)
    return network


@pytest.mark.parametrize(("settings", "dot_product"), [(bncf.PAPER, 2 * 3 + 0 * 5), (bncf.SERVED, 4 * 6 - 2 * 10)])
def test_the_leanings_are_added_to_the_towers_dot_product(settings, dot_product):
    network = set_by_hand(settings, [[2.0, -1]], [[3.0, 5]])
    with torch.no_grad():
        network.factors[:], network.leanings[:] = torch.tensor([0.5, 1.0, 0.2]), torch.tensor([2.0, -1, 10])
        left, right = network(np.array([0]), np.array([0]))
    assert (left @ right.T).item() == pytest.approx(dot_product + (1 - 1 + 2))


def test_bpr_sets_a_purchase_against_unbought_products_alone():
    network, settings = set_by_hand(bncf.PAPER, [[1.0, 0]], [[3.0, 0], [1.0, 0]]), replace(bncf.PAPER, negatives=9999)
    loss = losses.Bpr(csr_array([[1, 0]]), settings)(network, np.random.default_rng(0))
    assert loss.item() == pytest.approx(np.log(1 + np.exp(1 - 3)) / 2, rel=0.03)  # half of the draws are the purchase


def test_the_softmax_sets_purchases_against_the_whole_range_and_pulls_on_both_towers():
    network = set_by_hand(bncf.SERVED, [[0.5, 0], [-0.5, 0]], [[0.5, 0], [0.0, 0], [-1.0, 0]])
    loss = losses.Softmax(csr_array([[1, 1, 0], [0, 0, 1]]), bncf.SERVED)(network, np.random.default_rng(0))
    misfit = 2 * np.log1p(np.exp([1, 0, -2]).sum() / np.exp(0.5)) + np.log1p(np.exp([-1, 0, 2]).sum() / np.exp(2))
    pull = bncf.SERVED.pull * (np.sqrt(3 / 2) + np.sqrt(3 / 3)) / 2
    assert loss.item() == pytest.approx((misfit + pull * ((1 + 1) + (1 + 0 + 4))) / 3)


def test_a_draw_of_products_stands_in_for_a_large_range():
    lesson, random = Lesson(sparse_shop()[0]), np.random.default_rng(0)
    bought, network = lesson.by_customer(np.ones(len(lesson.product))), bncf.Bncf(lesson).network
    whole, drawn = (losses.Softmax(bought, replace(bncf.SERVED, batch=100, negatives=count)) for count in (99, 1))
    mean = [np.mean([loss(network, random).item() for _ in range(30)]) for loss in (whole, drawn)]
    assert mean[1] == pytest.approx(mean[0], rel=0.02)


def sparse_shop():
    """Each of 600 customers bought three products of one of ten kinds, and two of any."""
    random = np.random.default_rng(0)
    kinds = np.arange(600) % 10
    orders = [
        (customer, 0, {*(20 * kind + random.choice(20, 3, replace=False)).tolist(), *random.choice(200, 2).tolist()})
        for customer, kind in enumerate(kinds.tolist())
    ]
    return shop_data([f"Product {number}" for number in range(200)], orders), kinds


def test_on_sparse_data_each_customer_gets_a_list_of_their_own_kind():
    data, kinds = sparse_shop()
    lesson = Lesson(data)
    model = bncf.fit(lesson)
    scores = model.customer_vectors @ model.product_vectors.T - 99 * lesson.by_customer(np.ones(len(lesson.product)))
    lists = np.argsort(-scores, axis=1)[:, :10]
    assert (lists // 20 == kinds[:, None]).mean() > 0.55  # one list for all gets 0.1
    assert len(np.unique(lists)) > 150


@FORMS
def test_a_loss_never_mixes_devices(settings):
    """Torch's meta device, which holds no values, stands in for a GPU."""
    lesson = Lesson(two_tastes())
    network = bncf.Bncf(lesson, settings).network.to("meta")
    loss = losses.LOSSES[settings.loss](lesson.by_customer(np.ones(len(lesson.product))), settings)
    loss(network, np.random.default_rng(0)).backward()
    assert {weights.grad.device.type for weights in network.parameters()} == {"meta"}


@FORMS
def test_ncf_has_no_bias_and_the_towers_are_as_wide_as_a_round_expects(settings):
    model = bncf.Bncf(Lesson(two_tastes()), replace(settings, bias=False))
    assert not model.scorer().product_vectors[:, -3:].any()
    assert model.shared_parts()["bncf_towers"]["towers"].shape == (TOWERS,)
