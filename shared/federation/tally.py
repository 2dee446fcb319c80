"""The running total of a sum's masked uploads."""

from collections import defaultdict
from tempfile import TemporaryFile

import numpy as np

from shared.federation.encoding import Layout
from shared.federation.masking import CHECK_CELLS
from shared.packing import Words

UPLOAD_BYTES = 256 << 20  # the most memory held by uploads that are not yet whole
FEWEST_AT_ONCE = 6  # or a large sum would go at the pace of one shop's line


class Tally:
    """Adds each chunk as it arrives. A shop may drop out before its last, so the earlier ones are kept until then."""

    def __init__(self, layout: Layout) -> None:
        self.total: list[Words] = [np.zeros(length + CHECK_CELLS, np.uint32) for length in layout.chunks]
        fitting = UPLOAD_BYTES // sum(words.nbytes for words in self.total)
        self.at_once = max(fitting, FEWEST_AT_ONCE)
        """How many shops may upload at the same time."""
        self._in_memory = self.at_once == fitting
        self._unfinished: dict[str, list[Words]] = defaultdict(list)

    def fits(self, shop: str, words: Words) -> bool:
        return words.shape == self.total[len(self._unfinished[shop])].shape

    def add(self, shop: str, words: Words) -> int | None:
        """The number of this shop's next chunk, or None if its upload is now whole."""
        earlier = self._unfinished[shop]
        self.total[len(earlier)] += words
        if len(earlier) + 1 == len(self.total):
            del self._unfinished[shop]
            return None
        earlier.append(words if self._in_memory else _on_disk(words))
        return len(earlier)

    def take_back(self, shop: str) -> None:
        for total, words in zip(self.total, self._unfinished.pop(shop, []), strict=False):
            total -= words


def _on_disk(words: Words) -> Words:
    """The file has no name, and goes with the array."""
    with TemporaryFile() as file:
        file.write(words.data)
        file.flush()
        return np.memmap(file, np.uint32, "r")
