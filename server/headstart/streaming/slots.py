"""Which tile is in which slot of the page's texture array. The server assigns slots, so it also decides evictions."""

from collections.abc import Sequence

import numpy as np

from headstart.sphere.cube import FACES

EMPTY = -1


class Slots:
    def __init__(self, tile_count: int, tiles_by_slot: Sequence[int]) -> None:
        self.slot_of = {tile: slot for slot, tile in enumerate(tiles_by_slot) if FACES <= tile < tile_count}
        self.free = sorted(set(range(len(tiles_by_slot))) - set(self.slot_of.values()), reverse=True)
        self.held = np.zeros(tile_count, dtype=bool)
        """Tiles that the page has, or that are on their way. The base layer is always there, outside the slots."""
        self.held[[*range(FACES), *self.slot_of]] = True

    def place(self, tile: int) -> int:
        self.held[tile] = True
        slot = self.slot_of[tile] = self.free.pop()
        return slot

    def evict(self, tile: int) -> None:
        self.held[tile] = False
        self.free.append(self.slot_of.pop(tile))
