import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from shared.ranking.sparse import Sparse, best

SEEDED = settings(derandomize=True, deadline=None)


@given(st.integers(0, 5000), st.sampled_from([1, 3, 50, 10**6]), st.integers(0, 30), st.booleans())
@SEEDED
def test_the_best_are_the_head_of_a_stable_sort(size, levels, count, striped):
    scores = np.random.default_rng(size).integers(levels, size=size).astype(np.float32)
    if striped:  # so that half the columns have no peak
        scores[::2] = -np.inf
    assert best(scores, count).tolist() == np.argsort(-scores, kind="stable")[:count].tolist()


@given(st.integers(0, 8), st.lists(st.integers(0, 10), max_size=6))
@SEEDED
def test_a_mix_of_rows_is_the_dense_product_and_unknown_rows_are_empty(height, rows):
    random = np.random.default_rng(height)
    dense = np.zeros((11, 5))
    dense[:height] = random.normal(size=(height, 5)) * (random.random((height, 5)) < 0.5)
    weights, rows = random.random(len(rows)), np.array(rows, int)
    assert np.allclose(Sparse.strongest(dense[:height], 5).mix(rows, weights), weights @ dense[rows], atol=1e-6)
