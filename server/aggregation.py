"""From the sums of a round to what the shops can use. Everything here is worked out from sums and catalogues alone."""

from collections import Counter
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray
from scipy import sparse, special

from shared.catalogue import Catalogue, Product
from shared.federation.commons import Rows, SalesShares
from shared.federation.protocol import MIN_SHOPS
from shared.federation.steps import MAX_SHARED_PRODUCTS, MAX_WORDS, SHARD_WIDTHS
from shared.federation.vocabulary import TIME_SLOTS, word_tokens
from shared.packing import Floats
from shared.ranking.sparse import Sparse

READOUT_RIDGE = 30.0
LINKS = 100
LIFTS = 300


def shared_products(catalogues: Iterable[Catalogue]) -> Catalogue:
    """The products that at least three shops list, the most widely sold first."""
    shops: Counter[str] = Counter()
    described: dict[str, Product] = {}
    for catalogue in catalogues:
        listed = dict(zip(catalogue.keys, catalogue.products, strict=True))
        shops.update(listed.keys() - {""})
        described |= {key: product for key, product in listed.items() if key not in described}
    keys = _most_shared(shops, MAX_SHARED_PRODUCTS)
    return Catalogue(
        products=[Product(id=key, name=described[key].name, category=described[key].category) for key in keys]
    )


def shared_tokens(catalogues: Iterable[Catalogue], products: Catalogue) -> list[str]:
    """PP2Vec's common vocabulary: shared products, name words that at least three shops use, and time slots."""
    shops: Counter[str] = Counter()
    for catalogue in catalogues:
        shops.update({token for product in catalogue.products for token in word_tokens(product)})
    return [*products.ids, *_most_shared(shops, MAX_WORDS), *TIME_SLOTS]


def _most_shared(shops: Counter[str], limit: int) -> list[str]:
    return sorted((name for name in shops if shops[name] >= MIN_SHOPS), key=lambda name: (-shops[name], name))[:limit]


def averaged(sums: dict[str, Floats], names: dict[str, list[str]], previous: dict[str, Rows]) -> dict[str, Rows]:
    """The mean of each row over the shops that voted for it. A row without votes stays as it was."""
    weights = {}
    for part, rows in sums.items():
        old = previous[part].as_dict() if part in previous else {}
        means = {
            name: row[:-1] / row[-1] if row[-1] > 0.5 else old[name]
            for name, row in zip(names[part], rows, strict=True)
            if row[-1] > 0.5 or name in old
        }
        weights[part] = Rows.of(means, SHARD_WIDTHS[part])
    return weights


def sales_shares(sums: dict[str, Floats], noise: dict[str, float]) -> SalesShares:
    """Each cell as its expected value, given that the truth is not negative."""

    def denoised(name: str) -> NDArray[np.float64]:
        z = sums[name].astype(np.float64) / noise[name] - 0.5
        return np.asarray(noise[name] * (z + np.sqrt(2 / np.pi) / special.erfcx(-z / np.sqrt(2))))

    return SalesShares.model_validate({name: denoised(name) for name in sums})


def carried_over(sales: SalesShares, before: list[str], now: list[str]) -> SalesShares:
    """The same shares for today's products. One that was not shared before gets the least."""
    places = {key: place for place, key in enumerate(before)}
    rows = [places.get(key, -1) for key in now]
    return SalesShares.model_validate({name: np.append(shares, shares.min())[rows] for name, shares in sales})


def pair_tables(cells: Floats, noise: float, products: Catalogue, votes: Floats) -> tuple[Sparse, Sparse]:
    """Two readings of the noised pair counts, both from their excess over independence.

    `together` keeps the single pairs that stand out of the noise. `lift` pools each pair with those of like-named
    products, which finds "pasta goes with sauce" when no one pasta and sauce have met often enough.
    """
    size = len(products)
    counts = np.zeros((size, size), np.float32)
    counts[~np.tri(size, dtype=bool)] = cells
    counts += counts.T
    total = max(float(counts.sum()), 1)
    margins = (np.maximum(counts.sum(axis=1), 0) + total * votes / votes.sum()) / 2  # two noisy estimates
    expected = np.outer(margins, margins / total)
    excess = counts - expected
    np.fill_diagonal(excess, 0)

    surprise = np.maximum(excess, 0) ** 2 / (noise**2 + expected / 8)
    together = np.maximum(excess, 0) * special.expit(surprise / 2 - 5) / (margins[:, None] + 10)
    together[surprise < 6] = 0

    nearest, cosines = products.names.nearest(np.arange(size))
    rows = np.arange(size).repeat(nearest.shape[1])
    kernel = sparse.csr_array((cosines.ravel() ** 4, (rows, nearest.ravel())), (size, size))
    kernel = kernel + sparse.eye_array(size, dtype=np.float32, format="csr")
    pooled = kernel @ margins
    lift = kernel @ (kernel @ excess).T / (np.outer(pooled, pooled / total) + 0.5)
    return Sparse.strongest(together, LINKS), Sparse.strongest(lift, LIFTS, np.sqrt(pooled))


def shared_readout(gram: Floats, moments: Floats, votes: Floats) -> Floats:
    """The ridge regression from a cohort's taste to what it buys, relative to what everyone buys."""
    slopes = np.linalg.solve(gram + READOUT_RIDGE * np.eye(len(gram)), moments.T).T
    return np.asarray(slopes / (votes / votes.sum() + 1 / len(votes))[:, None], np.float32)
