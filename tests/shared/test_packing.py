import io
import pickle

import numpy as np
import pytest

from shared import packing
from shared.packing import Floats, Packed, UnreadableError
from shared.ranking.policy import Policy
from shared.ranking.sparse import Sparse


class Sample(Packed):
    name: str
    secret: bytes
    values: dict[str, Floats]


SAMPLE = Sample(name="茶 \0", secret=b"\xff\x00", values={"a": np.arange(600.0).reshape(2, -1)})


def test_a_record_comes_back_whole():
    back = Sample.unpack(SAMPLE.pack())
    assert (back.name, back.secret) == (SAMPLE.name, SAMPLE.secret)
    assert np.array_equal(back.values["a"], SAMPLE.values["a"])


def test_damage_anywhere_is_noticed_or_harmless(tmp_path):
    content, file = SAMPLE.pack(), tmp_path / "sample.npz"
    refused = 0
    for place in range(len(content)):
        file.write_bytes(content[:place] + bytes([content[place] ^ 0xC1]) + content[place + 1 :])
        try:
            back = Sample.load(file)
        except UnreadableError:
            refused += 1
        else:
            assert back.pack() == content
    assert refused > len(content) * 0.8


def test_pickles_compressed_files_and_other_formats_are_refused(monkeypatch):
    compressed = io.BytesIO()
    np.savez_compressed(compressed, **np.load(io.BytesIO(SAMPLE.pack())))
    for content in pickle.dumps(SAMPLE.name), compressed.getvalue(), b"":
        with pytest.raises(UnreadableError, match="damaged"):
            Sample.unpack(content)
    content = SAMPLE.pack()
    monkeypatch.setattr(packing, "FORMAT", 2)
    with pytest.raises(UnreadableError, match="has format 1"):
        Sample.unpack(content)


def test_values_that_are_not_finite_or_out_of_range_make_no_record():
    with pytest.raises(ValueError, match="not finite"):
        Sample(name="", secret=b"", values={"a": np.array([np.nan])})
    with pytest.raises(ValueError, match="do not fit"):
        Sparse(starts=np.array([0, 1]), columns=np.array([5]), values=np.ones(1), width=5)


def test_a_product_id_cannot_pass_for_an_array():
    policy = Policy(boosts={"$array": 2})
    assert Policy.unpack(policy.pack()) == policy
