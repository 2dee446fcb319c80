import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shared.federation.taste_table import TASTE, TasteTable, slots_for
from shared.packing import UnreadableError

SALT = bytes(16)


def tokens(first, last):
    return [str(number).encode() for number in range(first, last)]


def unit_tastes(count, seed):
    tastes = np.random.default_rng(seed).normal(size=(count, TASTE))
    return tastes / np.linalg.norm(tastes, axis=1, keepdims=True)


@given(st.integers(0, 1000), st.integers(0, 40))
@settings(derandomize=True, max_examples=20, deadline=None)
def test_a_shop_that_subtracts_its_part_is_left_with_the_others(seed, overlap):
    ours = TasteTable.of(tokens(0, 40), unit_tastes(40, seed), SALT, 512)
    theirs = TasteTable.of(tokens(40 - overlap, 80 - overlap), unit_tastes(40, seed + 1), SALT, 512)
    summed = TasteTable(salt=SALT, cells=ours.cells + theirs.cells)
    assert summed.without(ours).cells == pytest.approx(theirs.cells, abs=1e-5)


def test_at_its_usual_load_the_table_knows_customers_from_strangers_and_gives_their_tastes():
    tastes = unit_tastes(5000, 0)
    table = TasteTable.of(tokens(0, 5000), tastes, SALT, slots_for(5000))
    found, known = table.read(tokens(0, 5000))
    assert known.mean() > 0.995
    assert table.read(tokens(5000, 15_000))[1].mean() < 0.002
    assert np.square(found - tastes).sum(axis=1).mean() < 0.15  # the plain mean of the two slots gives 0.25


def test_tastes_at_two_shops_add_up_and_a_new_salt_moves_them():
    tastes = unit_tastes(2, 0)
    table = TasteTable.of([b"ada", b"ada"], tastes, SALT, 256)
    assert table.taste(b"ada") == pytest.approx(tastes.sum(axis=0), abs=1e-6)
    assert TasteTable(salt=b"another round's!", cells=table.cells).taste(b"ada") is None


def test_empty_slots_take_no_room_and_a_table_with_slots_out_of_place_is_refused():
    table = TasteTable.of(tokens(0, 40), unit_tastes(40, 0), SALT, 100_000)
    assert len(table.pack()) < 80 * 324 + 1500
    np.testing.assert_array_equal(TasteTable.unpack(table.pack()).cells, table.cells)
    for filled in table.filled[::-1], table.filled + 100_000, table.filled[1:]:
        with pytest.raises(UnreadableError):
            TasteTable.unpack(table.model_copy(update={"filled": filled}).pack())
