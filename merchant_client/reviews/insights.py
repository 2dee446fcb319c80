"""What customers talk about, and what they say of each product. The sentences come from the store as it is now."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from pydantic import BaseModel

from merchant_client.reviews import text
from merchant_client.reviews.records import NEUTRAL, NONE, Notes, Readings, review_key
from merchant_client.store import Store
from shared.errors import UserError

EXAMPLES = 2
MAX_OPINIONS = 3
FEWEST_MENTIONS = 2
WORDS_IN_A_NAME = 3
LEAST_PART = 0.1
"""Of the remarks on a topic, for their keyword to be in its name."""


class Opinion(BaseModel):
    topic: int
    name: str
    praised: int
    criticised: int
    """Both count reviews."""
    praise: list[str]
    complaints: list[str]
    """Example sentences. They are customers' text, so a page must escape them."""


class Topic(Opinion):
    words: list[str]
    mentions: int


class ProductInsight(BaseModel):
    product_id: str
    name: str
    reviews: int
    strengths: list[Opinion]
    complaints: list[Opinion]


class Insights(BaseModel):
    reviews: int
    """Those with text."""
    unread: int
    """Those that the next training will add."""
    topics: list[Topic]
    products: list[ProductInsight]
    """Those with a strength or a complaint, the most reviewed first."""


class _Remark(NamedTuple):
    sentiment: float
    review: int
    position: int
    keyword: int


def insights(store: Store, product_id: str | None = None) -> Insights:
    """For the whole shop, or for one product. Topics are numbered from 1."""
    reviews, readings = written_reviews(store, product_id), Readings.find(store.home)
    if readings is None:
        return Insights(reviews=len(reviews), unread=len(reviews), topics=[], products=[])
    rows = readings.rows([review_key(review.text, review.rating) for review in reviews])
    sentences, places = readings.sentences_of(rows)
    columns = (
        readings.reader.topics_of(readings.keywords[sentences]),
        readings.sentence_sentiment[sentences],
        places,
        sentences - readings.starts[rows[places]],
        readings.keywords[sentences],
    )
    by_topic: dict[int, list[_Remark]] = defaultdict(list)
    by_product: dict[int, dict[int, list[_Remark]]] = defaultdict(lambda: defaultdict(list))
    for topic, sentiment, place, position, keyword in zip(*(column.tolist() for column in columns), strict=True):
        if topic != NONE:
            by_topic[topic].append(remark := _Remark(sentiment, place, position, keyword))
            by_product[reviews[place].product][topic].append(remark)

    notes, words = Notes.find(store.home) or Notes(), readings.reader.topics
    split = cache(lambda place: text.sentences(reviews[place].text))

    def opinion(topic: int, remarks: list[_Remark]) -> Opinion:
        # A sentence is more surely praise or complaint where its review's stars agree.
        ordered = sorted(remarks, key=lambda each: each.sentiment + (reviews[each.review].rating or 3) / 4)
        good = [remark for remark in reversed(ordered) if remark.sentiment > NEUTRAL]
        bad = [remark for remark in ordered if remark.sentiment < -NEUTRAL]
        praise, complaints = ([split(each.review)[each.position] for each in side[:EXAMPLES]] for side in (good, bad))
        return Opinion(
            topic=topic + 1,
            name=notes.name_of(words[topic]) or _name(readings.reader.keywords[each.keyword].name for each in remarks),
            praised=_reviews_among(good),
            criticised=_reviews_among(bad),
            praise=list(dict.fromkeys(praise)),
            complaints=list(dict.fromkeys(complaints)),
        )

    topics = [
        Topic(**vars(opinion(topic, remarks)), words=words[topic], mentions=_reviews_among(remarks))
        for topic, remarks in by_topic.items()
    ]
    catalogue, counts, products = store.catalogue(), Counter(review.product for review in reviews), []
    for number, count in counts.most_common():
        said = by_product[number].items()
        opinions = [opinion(topic, remarks) for topic, remarks in said if len(remarks) >= FEWEST_MENTIONS]
        if any(found := _strengths_and_complaints(opinions)):
            product = catalogue.products[number]
            products.append(
                ProductInsight(
                    product_id=product.id,
                    name=product.name or product.id,
                    reviews=count,
                    strengths=found[0],
                    complaints=found[1],
                )
            )
    topics.sort(key=lambda topic: -topic.mentions)
    return Insights(reviews=len(reviews), unread=int((rows == NONE).sum()), topics=topics, products=products)


def _name(keywords: Iterable[str]) -> str:
    """By the words that these remarks use: a topic is broad, and what is said of one product may be a corner of it.

    >>> _name(["size"] * 9 + ["weight"] * 20 + ["fit"])
    'weight, size'
    """
    counts = Counter(keywords)
    (first, _), *others = counts.most_common(WORDS_IN_A_NAME)
    return ", ".join([first, *(word for word, count in others if count >= LEAST_PART * counts.total())])


def _reviews_among(remarks: Iterable[_Remark]) -> int:
    return len({remark.review for remark in remarks})


def _strengths_and_complaints(opinions: list[Opinion]) -> tuple[list[Opinion], list[Opinion]]:
    """Reviews lean to praise, so a topic is a complaint once a third of the opinions on it are against."""
    strengths = [each for each in opinions if each.praised >= FEWEST_MENTIONS and each.praised > 2 * each.criticised]
    faults = [each for each in opinions if each.criticised >= FEWEST_MENTIONS and each.praised <= 2 * each.criticised]
    strengths.sort(key=lambda each: each.criticised - each.praised)
    faults.sort(key=lambda each: -each.criticised)
    return strengths[:MAX_OPINIONS], faults[:MAX_OPINIONS]


class Written(NamedTuple):
    product: int
    rating: float | None
    text: str


def written_reviews(store: Store, product_id: str | None = None) -> list[Written]:
    """The reviews that have text, joined to their titles as training sees them."""
    if product_id is not None and not store.product_ids([product_id]):
        raise UserError(f"there is no product {product_id!r}: `export products` lists the ids")
    with store.reading() as db:
        rows = db.execute(
            """SELECT product, rating, trim(title || char(10) || text, char(10)) AS whole FROM review
            WHERE whole != '' AND (?1 IS NULL OR product = (SELECT product FROM alias WHERE id = ?1))
            ORDER BY number""",
            [product_id],
        )
        return [Written(*row) for row in rows]
