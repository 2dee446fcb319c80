from dataclasses import replace

import numpy as np
import pytest
import torch

from merchant_client.data import NOBODY
from merchant_client.models import SIGNALS, composite, fit_rater, haer, need_fit, ratings
from merchant_client.models.haer import attention, factorisation, preference
from merchant_client.models.lesson import Lesson
from merchant_client.reviews import opposites
from merchant_client.reviews.praise import praise
from merchant_client.reviews.reading import read
from merchant_client.reviews.standings import standings
from shared.ranking.scorers import NeedFit, Stars
from shared.ranking.scorers.reviews import RATER, stars_at
from tests.merchant_client.reviews.shops import asking, invented_data, shop_data

EVERY = np.arange(8)


@pytest.fixture(scope="module")
def data():
    return read(invented_data())


def with_sentiment(rows):
    """From rows of product, rating and sentiment."""
    data = shop_data([(n, product, rating, "") for n, (product, rating, _) in enumerate(rows)])
    return replace(data, reviews=data.reviews.assign(sentiment=[row[2] for row in rows]))


def test_satisfaction_by_hand():
    data = with_sentiment([(0, 5, 0.8), (0, 2, -0.5), (0, 4, 0.25), (1, None, 0.5), (1, 1, np.nan)])
    praise = 0.5 * (3.4 + 6.13 / 2.892 * (0.5 - 0.11))  # its stars lie on the line through the first three and the ends
    assert composite.as_measured(Lesson(data)).satisfaction == pytest.approx([4 / (4 + 1 + 1), praise / (praise + 1)])


def test_standings_are_labelled_at_the_mean():
    data = with_sentiment([(0, 5, 1), (0, 5, -1), (1, 5, 1), (1, 5, 1), (0, 5, -1), (0, 5, 1), (2, 1, -1)])
    assert [tuple(each.model_dump().values())[3:] for each in standings(data)] == [
        (4, 5, 0.5, True, True, True, 0.5),
        (2, 1, 1, False, False, True, pytest.approx(2 / 4 * 1 / 5)),
        (1, 0, 0, False, False, False, 0),
    ]


def test_biases_by_hand():
    """With one review of +1: c = (1 − p) / 4 and p = (1 − c) / 9."""
    by_customer, by_product = ratings.biases(ratings.Cells(np.array([0]), np.array([0]), (2, 2)), np.ones(1))
    assert [*by_customer, *by_product] == pytest.approx([8 / 35, 0, 3 / 35, 0])


def test_a_likely_disappointment_loses_score():
    data = shop_data([(7, 0, 5, "")], products=3)
    scorer = Stars(
        source="reviews",
        reason="",
        customers=[7],
        customer_vectors=[[1.0, -1], [1, 0]],
        product_vectors=[[5.5, 1], [3.5, 1], [4, 0]],
    )
    assert scorer.score(asking(data, 7)).tolist() == [0, -3, 0]
    assert scorer.stars(asking(data, 8), np.array([0, 1, 99])).tolist() == [5, 3.5, 4]


def test_fit_by_hand():
    scorer = NeedFit(
        source="reviews",
        reason="",
        praise={},
        customers=[7],
        need_starts=[0, 2],
        need_topics=[0, 1],
        need_weights=[0.75, 0.25],
        need_vectors=[[1.0, 0], [0, 1]],
        need_stances=[[1.0], [1]],
        feature_products=[0, 0, 1, 1, 2],
        feature_topics=[0, 1, 0, 1, 2],
        feature_vectors=[[0.6, 0.8], [0, 1], [0.6, 0.8], [0, 1], [1, 0]],
        feature_stances=[[1.0], [1], [-1], [1], [1]],
        habits=[[0, 0.25, 0.5, 0.75], [0.2, 0.4, 0.6, 0.8]],
        usual_fits=[],
        certainty=1,
    )
    data = shop_data([(7, 2, 5, "")])
    assert scorer.fit(asking(data, 7)) == pytest.approx([0.45 + 0.25, -0.45 + 0.25])
    assert scorer.stars(asking(data, 7), np.array([0, 1])).tolist() == [4, 1]
    assert scorer.stars(asking(data, None), np.array([0])) == pytest.approx([3])


def test_stars_at_a_rank():
    habits = np.array([0.2, 0.2, 0.5, 0.5])
    assert stars_at(np.array([0.1, 0.3, 0.9]), habits, 1).tolist() == [1, 3, 5]
    assert stars_at(np.array([0.1, 0.9]), habits, 0) == pytest.approx([0.2 * 1 + 0.3 * 3 + 0.5 * 5] * 2)


def test_attention_favours_words_that_agree():
    words, e = np.array([[1.0, 0, 0, 0], [1, 0, 0, 0], [0, 1, 0, 0]]), np.e
    odd = (2 / (2 * e + 1) + e / (2 + e)) / 3
    assert need_fit.attended(words) == pytest.approx([1 - odd, odd, 0, 0])


def test_antonyms_and_negations_are_contrary():
    fast, slow, not_slow = (opposites.stance(words) for words in (["fast"], ["slow"], ["not", "very", "slow"]))
    assert (fast @ slow, fast @ not_slow) == (-1, 1)


def test_need_fit_tells_meeting_a_need_from_failing_it(data):
    customer = int(data.reviews.query("product == 0")["customer"].iloc[0])
    full, plain = (need_fit.fit(Lesson(data), each) for each in (need_fit.SERVED, need_fit.NUD))
    assert full.fit(asking(data, customer))[0] > 0 >= full.fit(asking(data, customer))[1]
    assert plain.fit(asking(data, customer))[1] > 0
    assert full.reasons(asking(data, customer), np.array([0, 1])) == ["Praised for durability", full.reason]


def test_a_topic_weighs_its_share_of_the_customers_words(data):
    own = [(99, 0, 5, "The price is great."), (99, 1, 5, "It is very sturdy, I love it. The sound is wonderful.")]
    rows = data.reviews[["customer", "product", "rating", "text"]].values.tolist()
    lesson = Lesson(read(shop_data([*rows, *own])))
    for settings in need_fit.PAPER, need_fit.NP:
        scorer = need_fit.fit(lesson, settings)
        topics = scorer.need_topics[scorer.need_starts[-2] :].tolist()
        of = {name: topic for topic, names in enumerate(lesson.data.readings.reader.topics) for name in names}
        said = [of["price"], of["durability"], of["sound"]]  # two words each
        expected = [said.count(topic) / 3 if settings.weigh_topics else 1 / len(topics) for topic in topics]
        assert scorer.need_weights[scorer.need_starts[-2] :] == pytest.approx(expected)


def test_need_fit_rates_without_any_stars(data):
    unrated = read(replace(data, reviews=data.reviews.assign(rating=np.nan)))
    scorer = need_fit.fit(Lesson(unrated))
    stars = np.mean([scorer.stars(asking(unrated, customer), EVERY) for customer in range(60)], axis=0)
    assert stars[::2].min() > stars[1::2].max()


def test_self_attention_by_hand():
    block, e = preference.SelfAttention(2), np.e
    block.load_state_dict(
        {"project.weight": torch.eye(2), "project.bias": torch.zeros(2), "relate.weight": torch.eye(2)}
    )
    found = block(torch.tensor([[[1.0, 0], [0, 0], [9, 9]]]), torch.tensor([[True, True, False]]))
    assert found[0].tolist() == pytest.approx([(e / (e + 1) + 1 / 2) / 2, 0])


def test_attention_over_reviews_by_hand():
    pooling = attention.Pooling(1)
    torch.nn.utils.vector_to_parameters(torch.tensor([1.0, 0, np.log(3), 0]).float(), pooling.parameters())
    vectors = torch.tensor([[[1.0], [2], [9]]] * 2)
    assert pooling(vectors, torch.tensor([[True, True, False], [False] * 3]))[:, 0].tolist() == pytest.approx([1.75, 0])


def test_factorisation_finds_opposite_tastes():
    customer, product = np.divmod(np.arange(400), 20)
    cells, values = ratings.Cells(customer, product, (21, 21)), (-1.0) ** (customer + product)
    found = factorisation.factorise(cells, values, 0)
    assert found.parts(cells).sum(axis=1) == pytest.approx(values * (1 - 3 / 20), abs=0.01)
    left, right = found.vectors(np.array([1, 1, 2]), 3)
    assert left[0] @ right[0] == pytest.approx(3 + 2 * 0.85, abs=0.02)


def test_preferences_point_at_what_goes_with_a_customers_products():
    rows = [(n, 10 * (n % 2) + (n // 2 + step) % 10, 5, "") for n in range(200) for step in (0, 1, 3, 4)]
    torch.manual_seed(0)
    customers, products = preference.encode(Lesson(shop_data(rows)), (201, 21))
    assert ((customers[:200] @ products[:20].T).argmax(dim=1) // 10).tolist() == [0, 1] * 100


def test_haer_is_blind_to_the_review_that_it_predicts(data):
    cells = ratings.Cells.of(data.verdicts, np.arange(60), 8)
    texts = attention.Texts.of(data.verdicts, data.readings.reader)
    network = attention.Network(texts, cells, attention.Levels(True, True, True), preference.none(cells.shape)).eval()
    torch.nn.init.ones_(network.alone)
    last, sibling = network(torch.tensor([239, 238])).tolist()
    texts.words[239], texts.sentiment_words[239] = 5, 5
    assert network(torch.tensor([239])).item() == pytest.approx(last)
    assert network(torch.tensor([238])).item() != pytest.approx(sibling)


@pytest.mark.parametrize(("truth", "believed"), [(1, 1), (0.5, 0.5), (-1, 0)])
def test_haer_believes_its_head_as_far_as_held_out_reviews_bear_it_out(truth, believed):
    guesses, noise = torch.randn(2, 5000, generator=torch.Generator().manual_seed(0))
    assert attention.merit(guesses, truth * guesses + noise)[1] == pytest.approx(believed, abs=0.05)


def test_each_level_of_attention_has_a_say(data):
    forms = haer.SERVED, haer.HAER_S, haer.HAER_A
    stars = [haer.fit(Lesson(data), settings).ratings.stars(asking(data, 0), EVERY) for settings in forms]
    assert len({each.round(4).tobytes() for each in stars}) == len(forms)


def test_haer_never_takes_a_tensor_to_be_on_the_cpu(data, monkeypatch):
    """These are the two calls that a GPU refuses, and that ignore the device in force."""
    numpy = torch.Tensor.numpy
    monkeypatch.setattr(torch.Tensor, "numpy", lambda tensor, *, force: numpy(tensor, force=force))
    monkeypatch.delattr(torch, "from_numpy")
    assert haer.fit(Lesson(data)).ratings.stars(asking(data, 0), EVERY)[0] > 4


@pytest.mark.parametrize(
    "settings", [haer.SERVED, haer.HAER_S, haer.HAER_A, haer.WITHOUT_TEXT, haer.Settings(behaviour=False, fusion=False)]
)
def test_haer_and_its_ablations_tell_good_products_from_poor(data, settings):
    stars = haer.fit(Lesson(data), settings).ratings.stars(asking(data, 0), EVERY)
    assert stars[::2].min() > 4 > 2.2 > stars[1::2].max()


@pytest.mark.parametrize("method", [None, "need-fit", "haer"])
@pytest.mark.parametrize(
    "rows",
    [
        [(0, 0, 4, "")],
        [(NOBODY, 0, None, "Lovely")],
        [(NOBODY, 0, 5, "The tone is great")] * 3 + [(NOBODY, 0, 4, f"The tone is great {n}") for n in range(4)],
        [(n, 0, 4, f"The tone is poor {n}") for n in range(5)],
        [(0, 0, 4, "<p></p>"), (1, 0, None, "...")],
    ],
)
def test_tiny_shops_get_ratings(method, rows):
    data = read(shop_data(rows, products=2))
    lesson = Lesson(data)
    rater = fit_rater(lesson, method)[RATER]
    for customer in 0, None:
        stars = type(rater).unpack(rater.pack()).stars(asking(data, customer), np.array([0, 1, 2]))
        assert ((stars >= 3) & (stars <= 5)).all()
    for name in "satisfaction", "need_fit", "haer", "disappointment":
        assert not (scorer := SIGNALS[name](lesson)) or np.isfinite(scorer.score(asking(data, 0))).all()


def test_praise_names_a_quality_and_not_a_part_that_few_talk_of():
    said = [(0, "knobs are")] * 4 + [(1, "price is")] * 4 + [(0, "tone is"), (1, "tone is")] + [(2, "tone is")] * 250
    rows = [(n, product, 5, f"The {words} great. Order {n}.") for n, (product, words) in enumerate(said)]
    data = read(shop_data(rows))
    assert "knobs" in [keyword.word for keyword in data.readings.reader.keywords]
    assert praise(data) == {1: "Praised for value for money", 2: "Praised for tone"}
