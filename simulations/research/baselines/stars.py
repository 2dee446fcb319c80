"""Baselines that predict stars. Each has one setting tuned on the training ratings."""

import warnings
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from merchant_client.data import NOBODY
from merchant_client.models.lesson import Lesson
from simulations.research.libraries import library
from simulations.research.methods import Rate

FEWEST_RATINGS, WORDS = 20, 2000
Predict = Callable[[int, int], float]
Learn = Callable[[pd.DataFrame, Any], Predict]


def mean_rating(lesson: Lesson) -> Rate | None:
    stars = lesson.data.reviews["rating"].dropna()
    return (lambda _, products: np.full(len(products), stars.mean())) if len(stars) else None


def user_cf(lesson: Lesson) -> Rate | None:
    return _tuned(lesson, _surprise("KNNWithMeans", "min_k", verbose=False), [1, 3, 8])


def pmf(lesson: Lesson) -> Rate | None:
    return _tuned(lesson, _centred(_cornac("PMF", "lambda_reg", lesson.seed, variant="linear")), [0.01, 0.1, 0.3, 1])


def lfm(lesson: Lesson) -> Rate | None:
    """Matrix factorisation with biases."""
    return _tuned(lesson, _surprise("SVD", "reg_all", n_factors=10, random_state=lesson.seed), [0.02, 0.1, 0.3])


def svd_plus_plus(lesson: Lesson) -> Rate | None:
    return _tuned(lesson, _surprise("SVDpp", "reg_all", n_factors=10, random_state=lesson.seed), [0.02, 0.1, 0.3])


def hft(lesson: Lesson) -> Rate | None:
    """Cornac's does not shrink its biases, so what is tuned is how early it stops."""
    np.random.seed(lesson.seed)  # noqa: NPY002 - it draws topics from NumPy's global generator
    learn = _cornac("HFT", "grad_iter", lesson.seed, _add_documents, k=5, max_iter=2, l2_reg=1, vocab_size=WORDS)
    return _tuned(lesson, learn, [1, 2, 4]) if _has_text(lesson) else None


def conv_mf(lesson: Lesson) -> Rate | None:
    """A narrow network over the first 150 words of a product's reviews."""
    tensorflow = library("tensorflow")
    shape = {"k": 10, "emb_dim": 32, "max_len": 150, "num_filters": 32, "hidden_dim": 64}
    learn = _cornac("ConvMF", "lambda_u", lesson.seed, _add_documents, n_epochs=3, cnn_epochs=1, lambda_v=100, **shape)
    try:
        return _tuned(lesson, _centred(learn), [0.3, 1, 3]) if _has_text(lesson) else None
    finally:
        tensorflow.compat.v1.enable_eager_execution()  # Cornac turns it off for the whole process, and NARRE needs it


def narre(lesson: Lesson) -> Rate | None:
    """A narrow network over the first 40 words of 8 reviews of each customer and product."""
    library("tensorflow").keras.utils.set_random_seed(lesson.seed)
    shape = {"embedding_size": 32, "n_filters": 32, "max_text_length": 40, "max_num_review": 8}
    learn = _cornac("NARRE", "max_iter", lesson.seed, _add_reviews, batch_size=256, learning_rate=0.005, **shape)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Layer .* with a mask attached")
        return _tuned(lesson, learn, [3, 6, 10]) if _has_text(lesson) else None


def deep_fm(lesson: Lesson) -> Rate | None:
    """Over the customer and the product, read before its last sigmoid. What is tuned is how early it stops."""
    sizes = {"customer": int(lesson.customers.max(initial=0)) + 2, "product": lesson.size}
    return _tuned(lesson, _centred(partial(_deep_fm, sizes, lesson.seed)), [2, 5, 8, 12])


def rated_reviews(lesson: Lesson) -> pd.DataFrame:
    reviews = lesson.data.reviews
    return reviews[reviews["rating"].notna() & (reviews["customer"] != NOBODY)]


def cornac_dataset(rows: pd.DataFrame, seed: int) -> Any:
    rows = rows.loc[rows["customer"] != NOBODY, ["customer", "product", "rating"]]
    rows = rows.drop_duplicates(["customer", "product"], keep="last")
    return library("cornac.data").Dataset.from_uir(list(rows.itertuples(index=False)), seed=seed)


def _has_text(lesson: Lesson) -> bool:
    return bool((rated_reviews(lesson)["text"] != "").sum() >= FEWEST_RATINGS)


def _tuned(lesson: Lesson, learn: Learn, choices: Sequence[float]) -> Rate | None:
    """With the choice that best foretells a fifth of the training ratings from the rest."""
    rated = rated_reviews(lesson).drop_duplicates(["customer", "product"], keep="last")
    if len(rated) < FEWEST_RATINGS:
        return None
    aside = rated.sample(frac=0.2, random_state=lesson.seed)

    def error(choice: float) -> float:
        guesses = list(map(learn(rated.drop(aside.index), choice), aside["customer"], aside["product"]))
        return float(np.square(aside["rating"] - guesses).sum())

    predict = learn(rated, min(choices, key=error))
    return lambda query, products: np.array([predict(query.customer or 0, product) for product in products.tolist()])


def _centred(learn: Learn) -> Learn:
    """For a model that starts from zero, or is shrunk towards it."""

    def centred(rated: pd.DataFrame, choice: object) -> Predict:
        mean = float(rated["rating"].mean())
        predict = learn(rated.assign(rating=rated["rating"] - mean), choice)
        return lambda customer, product: min(max(mean + predict(customer, product), 1), 5)

    return centred


def _surprise(name: str, tuned: str, **settings: object) -> Learn:
    def learn(rated: pd.DataFrame, choice: object) -> Predict:
        surprise = library("surprise")
        data = surprise.Dataset.load_from_df(rated[["customer", "product", "rating"]], surprise.Reader())
        model = getattr(surprise, name)(**settings, **{tuned: choice}).fit(data.build_full_trainset())
        return lambda customer, product: model.predict(customer, product).est

    return learn


def _cornac(
    name: str, tuned: str, seed: int, add_text: Callable[[pd.DataFrame, Any], None] | None = None, **settings: object
) -> Learn:
    def learn(rated: pd.DataFrame, choice: object) -> Predict:
        data = cornac_dataset(rated, seed)
        if add_text:
            add_text(rated, data)
        model = getattr(library("cornac.models"), name)(**settings, **{tuned: choice}, verbose=False, seed=seed)
        model.fit(data)

        def predict(customer: int, product: int) -> float:
            known = customer in data.uid_map and product in data.iid_map
            stars = model.rate(data.uid_map[customer], data.iid_map[product]) if known else data.global_mean
            return float(np.squeeze(stars))

        return predict

    return learn


def _add_documents(rated: pd.DataFrame, data: Any) -> None:
    """Each product's training reviews as one document."""
    text, documents = library("cornac.data.text"), rated.groupby("product")["text"].agg(" ".join)
    tokenizer = text.BaseTokenizer(stop_words="english")
    modality = text.TextModality(documents.tolist(), documents.index.tolist(), tokenizer, max_vocab=WORDS)
    data.add_modalities(item_text=modality.build(data.iid_map))


def _add_reviews(rated: pd.DataFrame, data: Any) -> None:
    text, reviews = library("cornac.data.text"), list(rated[["customer", "product", "text"]].itertuples(index=False))
    modality = text.ReviewModality(reviews, tokenizer=text.BaseTokenizer(stop_words="english"), max_vocab=WORDS)
    modality.build(uid_map=data.uid_map, iid_map=data.iid_map, dok_matrix=data.dok_matrix)
    data.add_modalities(review_text=modality)


def _deep_fm(sizes: dict[str, int], seed: int, rated: pd.DataFrame, epochs: int) -> Predict:
    import torch

    feature, stars = library("torch_rechub.basic.features").SparseFeature, torch.tensor(rated["rating"].to_numpy())
    columns = {name: torch.tensor(rated[name].to_numpy()) for name in sizes}
    with torch.random.fork_rng([]):
        torch.manual_seed(seed)
        features = [feature(name, size, 8) for name, size in sizes.items()]
        model = library("torch_rechub.models.ranking").DeepFM(features, features, {"dims": [32, 16], "dropout": 0.5})
        optimiser = torch.optim.Adam(model.parameters(), 0.001)
        for _ in range(epochs):
            for rows in torch.randperm(len(stars)).tensor_split(len(stars) // 256 + 1):
                errors = model({name: column[rows] for name, column in columns.items()}).logit(1e-6) - stars[rows]
                optimiser.zero_grad()
                errors.square().mean().backward()
                optimiser.step()
    model.eval()

    def predict(customer: int, product: int) -> float:
        asked = {"customer": torch.tensor([min(customer, sizes["customer"] - 1)]), "product": torch.tensor([product])}
        return float(model(asked).logit(1e-6).item())

    return predict
