"""Finding the shops that spoil a sum. Masks hide which they are, so groups rehearse the sum on zeros."""

import math
import random
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from itertools import combinations

FIRST_TRIES = 20
"""At finding a sound group: every three of six shops, and nearly sure in a larger network with few garblers."""

Rehearse = Callable[[list[str]], list[str] | None]
"""Gives the shops that were in a sound rehearsal, or None if it was garbled."""


def find_garblers(floors: Mapping[str, int], rehearse: Rehearse) -> tuple[list[str], set[str]]:
    """The shops that garble, and those that were cleared. Floors, or going offline, can leave a shop in neither.

    A smallest sound group is found first. The other shops are then halved, with cleared ones to make up the floors.
    """
    shops = sorted(floors, key=floors.__getitem__)
    cleared = next(filter(None, map(rehearse, _smallest_groups(shops, floors))), [])
    garblers: list[str] = []
    groups = deque(_halves([shop for shop in shops if shop not in cleared]) if cleared else [])
    while groups:
        if not (group := groups.popleft()):
            continue
        padded = list(group)
        for shop in sorted(cleared, key=floors.__getitem__):
            if _meets_floors(padded, floors):
                break
            padded.append(shop)
        sound = rehearse(padded) if _meets_floors(padded, floors) else []
        if sound:
            cleared += [shop for shop in sound if shop in group]
        elif len(group) > 1:
            groups += _halves(group)
        elif sound is None:
            garblers += group
    return sorted(garblers), set(cleared)


def _smallest_groups(shops: list[str], floors: Mapping[str, int]) -> Iterable[list[str]]:
    """`shops` are in the order of their floors. The size is the least that leaves a choice of whom to include."""
    sizes = (size for size in range(1, len(shops)) if floors[shops[size]] <= size)
    if (size := next(sizes, None)) is None:
        return []
    willing = [shop for shop in shops if floors[shop] <= size]
    if math.comb(len(willing), size) <= FIRST_TRIES:
        return map(list, combinations(willing, size))
    draws = random.Random(0)
    return (draws.sample(willing, size) for _ in range(FIRST_TRIES))


def _halves(group: list[str]) -> list[list[str]]:
    return [group[: len(group) // 2], group[len(group) // 2 :]]


def _meets_floors(group: list[str], floors: Mapping[str, int]) -> bool:
    return len(group) >= max(floors[shop] for shop in group)
