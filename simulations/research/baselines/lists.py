"""Baselines that rank the catalogue."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from merchant_client.models.lesson import Lesson
from shared.ranking.query import Query
from shared.ranking.sparse import Numbers, Vector
from simulations.research.baselines.stars import cornac_dataset, rated_reviews
from simulations.research.libraries import library
from simulations.research.methods import Score


def biased_mf(lesson: Lesson) -> Score:
    """Lists by predicted stars or, for a shop without any, by predicted purchase."""
    rated = rated_reviews(lesson)
    rows = rated if len(rated) else lesson.data.sales.assign(rating=1.0)
    return _cornac_lists(library("cornac.models").MF(k=32, num_threads=1, seed=lesson.seed), rows, lesson)


def bpr(lesson: Lesson) -> Score:
    """Biased matrix factorisation under BNCF's loss."""
    model = library("cornac.models").BPR(k=32, max_iter=200, learning_rate=0.01, seed=lesson.seed)
    return _cornac_lists(model, lesson.data.sales.assign(rating=1.0), lesson)


def light_gcn(lesson: Lesson, steps: int = 150, batch: int = 4096) -> Score:
    import torch

    bought, customers = lesson.by_customer(np.ones(len(lesson.product))).tocoo(), len(lesson.customers)
    pairs = torch.tensor(np.stack([bought.row, bought.col + customers])).long()
    edges = torch.cat([pairs, pairs.flip(0)], dim=1)
    with torch.random.fork_rng([]):
        torch.manual_seed(lesson.seed)
        model = library("torch_geometric.nn.models").LightGCN(customers + lesson.size, embedding_dim=32, num_layers=2)
        optimiser, batch = torch.optim.Adam(model.parameters(), 0.01), min(batch, bought.nnz)
        for _ in range(steps):
            chosen = pairs[:, torch.randint(bought.nnz, (batch,))]
            others = torch.stack([chosen[0], customers + torch.randint(lesson.size, (batch,))])
            asked = torch.cat([chosen, others], dim=1)
            optimiser.zero_grad()
            model.recommendation_loss(*model(edges, asked).chunk(2), node_id=torch.unique(asked)).backward()
            optimiser.step()
    vectors = model.get_embedding(edges).detach().numpy()
    rows = dict(zip(lesson.customers.tolist(), vectors, strict=False))
    return lambda query: vectors[customers:] @ rows.get(query.customer, np.zeros(vectors.shape[1]))


def neighbours(did: sparse.csr_array, count: int = 50) -> sparse.csr_array:
    """Columns by columns: each one's cosines with those nearest to it, itself included, scaled to add up to 1."""
    model = library("implicit.nearest_neighbours")
    nearest = model.ItemItemRecommender(count, num_threads=1)
    nearest.fit(model.normalize(sparse.csr_matrix(did.T.astype(np.float64))).T.tocsr(), show_progress=False)
    cosines = sparse.csr_array(nearest.similarity)
    return sparse.csr_array(cosines / (cosines.sum(axis=1)[:, None] + 1e-12))


def _cornac_lists(model: Any, rows: pd.DataFrame, lesson: Lesson) -> Score:
    data = cornac_dataset(rows, lesson.seed)
    model.fit(data)
    known: Numbers = np.array(list(data.iid_map))

    def score(query: Query) -> Vector:
        scores = np.full(lesson.size, -1e9)
        if query.customer in data.uid_map:
            scores[known] = model.score(data.uid_map[query.customer])
        return scores

    return score
