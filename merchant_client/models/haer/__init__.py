"""HAER: a customer's behaviour, the sentiment of reviews and attention over their text, joined to predict stars."""

from dataclasses import dataclass

import numpy as np
import torch

from merchant_client.models.device import as_array, fastest_device
from merchant_client.models.haer import attention, emotion, factorisation, preference
from merchant_client.models.lesson import Lesson
from merchant_client.models.ratings import Cells, as_stars
from merchant_client.reviews.networks import seeded
from merchant_client.reviews.reading import read
from shared.ranking.scorers import Factors, Stars

FOLDS = 5


@dataclass(frozen=True)
class Settings:
    alpha: float = 0.6
    """The part of sentiment in the ratings that are factorised."""
    bert: bool = True
    """Use the shop's language model, if it has one."""
    behaviour: bool = True
    review_level: bool = True
    sentiment_level: bool = True
    fusion: bool = True
    """Join the two levels by attention, and not by their mean."""


SERVED = Settings()
HAER_S = Settings(review_level=False)
HAER_A = Settings(sentiment_level=False)
WITHOUT_TEXT = Settings(alpha=0, review_level=False, sentiment_level=False)


@dataclass(frozen=True)
class Haer:
    ratings: Stars
    lists: Factors


def fit(lesson: Lesson, settings: Settings = SERVED) -> Haer | None:
    data = lesson.data if lesson.data.readings else read(lesson.data, seed=lesson.seed)
    reviews, reader = data.verdicts, data.readings.reader if data.readings else None
    if not len(reviews):
        return None
    cells, stars = Cells.of(reviews, lesson.customers, lesson.size), reviews["stars"].to_numpy()
    with seeded(lesson.seed), fastest_device():
        tastes = preference.encode(lesson, cells.shape) if settings.behaviour else preference.none(cells.shape)

        mixed = stars
        if reader and settings.alpha:
            felt = emotion.stars_in_text(reviews, reader, settings.bert)
            mixed = settings.alpha * felt + (1 - settings.alpha) * stars
        mixed = mixed - mixed.mean()
        shallow, unseen = factorisation.factorise(cells, mixed, lesson.seed), np.zeros((len(stars), 3))
        for others, held in cells.folds(FOLDS, lesson.seed):
            unseen[held] = factorisation.factorise(cells[others], mixed[others], lesson.seed).parts(cells[held])
        centred = stars - stars.mean()
        scales = 1 + np.linalg.solve(unseen.T @ unseen + 5 * np.eye(3), unseen.T @ (centred - unseen.sum(axis=1)))

        levels = attention.Levels(settings.review_level, settings.sentiment_level, settings.fusion)
        network = attention.Network(attention.Texts.of(reviews, reader), cells, levels, tastes)
        attention.train(network, torch.tensor(centred - unseen @ scales).float(), lesson.seed)
        left, right = map(np.hstack, zip(shallow.vectors(scales, stars.mean()), network.vectors(), strict=True))

    known = len(lesson.customers)
    return Haer(
        ratings=as_stars(lesson.customers, left, right),
        lists=Factors(
            source="reviews",
            reason="Rated well by customers like you",
            customers=lesson.customers,
            customer_vectors=np.hstack([left, preference.SHARPNESS * as_array(tastes[0])])[:known],
            product_vectors=np.hstack([right, as_array(tastes[1])])[:-1],
        ),
    )
