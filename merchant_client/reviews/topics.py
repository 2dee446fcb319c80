"""What customers talk about: keywords, found by the company that they keep, and k-means over their vectors."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans

from merchant_client.models.lesson import unit_rows
from merchant_client.reviews.opposites import QUALITIES
from merchant_client.reviews.records import NONE, Keyword, Vocabulary
from merchant_client.reviews.sentiment import opinion_words
from merchant_client.reviews.text import word_set
from shared.ranking.sparse import Numbers

MAX_KEYWORDS = 120
MAX_TOPICS = 24
NAMES_A_TOPIC = 3
FEWEST_KEYWORDS = 5
LEAST_SPREAD = 0.55
"""A word said of fewer products than this part of what chance would give names a kind of product, not a quality."""

_ARTICLES = word_set("the its their der die das le la les el los las il o os het de")
_VERDICTS = word_set("great good excellent poor nice bad")
_AFTER_A_FEATURE = word_set("is are was were ist sind war est sont es son è é 很 太 挺 非常 不错 一般 还 也 好 差")
_BEFORE_A_THING = word_set("my this these your our mein meine dieser mon ce cette mi este esta 这 这个 我的")
_BEFORE_AN_ADJECTIVE = word_set(
    "very too fairly quite extremely pretty super sehr très trop muy molto muito heel 很 太 挺 非常"
)
_ENDS_AN_IDIOM = word_set("deal fan difference problem issue plus state")
"""In "no big deal" and "solid state", nothing is said of size or durability."""
_SAYS_NOTHING = _AFTER_A_FEATURE | word_set(
    "thing things way job review reviews rest end ones point fact reason idea difference time result results little "
    "lot deal stuff people right second choice line similar different close far use need lack world company market "
    "trick purpose ability option key complaint surprised important crazy soon chance high low lower hard long past "
    "original included user products cool decent careful slight noticeable "
    "真的 确实 实在 起来 越来越 相当"
)


class Usage:
    """How each word is used. "The tone is" marks a feature, "my guitar" a thing, and "very sturdy" an adjective."""

    def __init__(self, sentences: Sequence[list[str]], vocabulary: Vocabulary) -> None:
        counts = Counter(word for words in sentences for word in words)
        pairs = Counter(pair for words in sentences for pair in pairwise(words))
        opinions = opinion_words() - QUALITIES.keys()
        self._counts = counts
        articles = {word for word in _ARTICLES if vocabulary.stop[vocabulary.rows([word])[0]]}  # not "Les Paul"
        self.content = [
            word
            for word, stop in zip(vocabulary.words, vocabulary.stop[2:], strict=True)
            if not stop and word not in opinions and word not in _SAYS_NOTHING
        ]
        self.features: set[str] = set()
        self.adjectives: set[str] = set()
        for word in self.content:
            named, owned, graded = (
                sum(pairs[cue, word] for cue in cues)
                for cues in (articles | _VERDICTS, _BEFORE_A_THING, _BEFORE_AN_ADJECTIVE)
            )
            judged = sum(pairs[word, cue] for cue in _AFTER_A_FEATURE)
            if graded > max(0.08 * counts[word], judged, 1):
                self.adjectives.add(word)
            elif judged and named + judged > max(0.25 * counts[word], 3 * owned):
                self.features.add(word)
        if len(self.features) < FEWEST_KEYWORDS:  # a language whose cues are not listed
            self.features.update(self.content[:MAX_KEYWORDS])

    def widespread(self, sentences: Sequence[list[str]], products: Numbers) -> list[str]:
        """The most used features and adjectives that are said of many products."""
        candidates, said_of = self.features | self.adjectives, defaultdict(set)
        for words, product in zip(sentences, products.tolist(), strict=True):
            for word in candidates.intersection(words):
                said_of[word].add(product)
        shares = np.unique(products, return_counts=True)[1] / len(products)

        def is_general(word: str) -> bool:
            by_chance = (1 - (1 - shares) ** self._counts[word]).sum()
            return word in QUALITIES or len(said_of[word]) >= LEAST_SPREAD * by_chance

        return [word for word in self.content if word in candidates and is_general(word)][:MAX_KEYWORDS]


def cluster(words: list[str], adjectives: set[str], vocabulary: Vocabulary, seed: int) -> list[Keyword]:
    """Topics are numbered in the order of their most used words. Words about one quality stay together."""
    if not words:
        return []
    names = [QUALITIES.get(word, word) for word in words]
    vectors = pd.DataFrame(vocabulary.vectors[vocabulary.rows(words)]).groupby(np.array(names), sort=False).mean()
    model = KMeans(min(MAX_TOPICS, math.ceil(len(vectors) / NAMES_A_TOPIC)), n_init=10, random_state=seed)
    topics = dict(zip(vectors.index, pd.factorize(model.fit_predict(unit_rows(vectors.to_numpy())))[0], strict=True))
    return [
        Keyword(word=word, name=name, topic=topics[name], adjective=word in adjectives and word not in QUALITIES)
        for word, name in zip(words, names, strict=True)
    ]


def assign(sentences: Sequence[list[str]], keywords: list[Keyword]) -> Numbers:
    """For each sentence, its first keyword of the topic that most of its keywords have, or NONE.

    >>> big = Keyword(word="big", name="size", adjective=False, topic=0)
    >>> assign([["too", "big"], ["no", "big", "deal"]], [big]).tolist()
    [0, -1]
    """
    numbers = {keyword.word: number for number, keyword in enumerate(keywords)}

    def leading(words: list[str]) -> int:
        found = [
            numbers[word] for word, after in pairwise([*words, ""]) if word in numbers and after not in _ENDS_AN_IDIOM
        ]
        topics = [keywords[number].topic for number in found]
        return max(found, key=lambda number: topics.count(keywords[number].topic), default=NONE)

    return np.array([leading(words) for words in sentences], np.int32)
