"""The running total of a sum's masked uploads."""

from tempfile import TemporaryFile
from typing import IO

import numpy as np

from shared.federation.encoding import Layout
from shared.federation.masking import CHECK_CELLS
from shared.packing import Words

MEMORY_BYTES = 256 << 20  # the most in chunks that are on their way
DISK_BYTES = 4 << 30  # the most in uploads that are not yet whole


class Tally:
    """Adds each chunk as it arrives. A shop may drop out before its last, so the earlier ones wait in a file."""

    def __init__(self, layout: Layout) -> None:
        self.total: list[Words] = [np.zeros(length + CHECK_CELLS, np.uint32) for length in layout.chunks]
        self._counts: dict[str, int] = {}
        self._files: dict[str, IO[bytes]] = {}

    @property
    def room(self) -> int:
        """How many shops may upload at once."""
        return max(1, min(MEMORY_BYTES // self.total[0].nbytes, DISK_BYTES // sum(each.nbytes for each in self.total)))

    def fits(self, shop: str, words: Words) -> bool:
        return words.shape == self.total[self._counts.get(shop, 0)].shape

    def add(self, shop: str, words: Words) -> int | None:
        """The number of this shop's next chunk, or None if its upload is now whole."""
        chunk = self._counts.get(shop, 0)
        self.total[chunk] += words
        if chunk + 1 == len(self.total):
            self._forget(shop)
            return None
        if not chunk:
            self._files[shop] = TemporaryFile()  # noqa: SIM115
        self._files[shop].write(words.data)
        self._counts[shop] = chunk + 1
        return chunk + 1

    def take_back(self, shop: str) -> None:
        if file := self._files.get(shop):
            file.seek(0)
            for words in self.total[: self._counts[shop]]:
                words -= np.frombuffer(file.read(words.nbytes), np.uint32)
        self._forget(shop)

    def close(self) -> None:
        for shop in list(self._files):
            self._forget(shop)

    def _forget(self, shop: str) -> None:
        self._counts.pop(shop, None)
        if file := self._files.pop(shop, None):
            file.close()
