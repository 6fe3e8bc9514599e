"""A pack: one immutable file with all of a scene's tiles.

    signature | length of the contents (4 bytes, little-endian) | contents (MessagePack) | tiles | thumbnail

A pack's id, which is also its file's name, is the digest of those bytes.
"""

import mmap
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import pairwise
from pathlib import Path

import msgspec
import numpy as np

from headstart.arrays import Floats, Ints
from headstart.panoramas.headers import Header, shared_header
from headstart.panoramas.pyramid import Level, Pyramid

# Raise the number when tiles should be made afresh.
SIGNATURE = b"headstart pack 3\n"
_LENGTH_BYTES = 4


class _Contents(msgspec.Struct):
    scene_id: str
    width: int
    height: int
    levels: tuple[Level, ...]
    file_sizes: list[int]
    errors: bytes
    headers: list[Header]


class ForeignPackError(ValueError):
    """The pack was made by a release with another format."""


class Pack:
    """Only the packs last read from hold an open file, so any number can be in use."""

    def __init__(self, path: Path) -> None:
        with path.open("rb") as file:
            if file.read(len(SIGNATURE)) != SIGNATURE:
                raise ForeignPackError(path)
            length = int.from_bytes(file.read(_LENGTH_BYTES), "little")
            contents = msgspec.msgpack.decode(file.read(length), type=_Contents)
            self._offsets: list[int] = np.cumsum([file.tell(), *contents.file_sizes]).tolist()
        self.path = path
        self.id = path.stem
        self.scene_id = contents.scene_id
        self.width, self.height = contents.width, contents.height
        self.pyramid = Pyramid(contents.levels)
        self.headers = contents.headers
        """What each level's files have in common."""
        skipped = np.repeat([len(header.template) for header in self.headers], np.diff(self.pyramid.first_tiles))
        self.sizes: Ints = contents.file_sizes[:-1] - skipped
        """The bytes of each tile as it is sent: without its level's header."""
        self.errors: Floats = np.frombuffer(contents.errors, "<f4").reshape(self.pyramid.headset_level + 1, -1)
        """[level, cell]: the mean squared error of showing that level in a cell of the headset level."""

    def tile(self, number: int) -> bytes:
        """An image file of its level's media type, gutters included."""
        if not 0 <= number < len(self.sizes):
            raise IndexError(f"There is no tile {number}")
        return self._read(number)

    def payloads(self, numbers: Iterable[int]) -> list[bytes]:
        """Tiles as they are sent."""
        file, ends, sizes = _mapped(self), self._offsets, self.sizes
        return [file[ends[number + 1] - sizes.item(number) : ends[number + 1]] for number in numbers]

    def thumbnail(self) -> bytes:
        """A JPEG of the view ahead."""
        return self._read(len(self.sizes))

    def _read(self, index: int) -> bytes:
        return _mapped(self)[self._offsets[index] : self._offsets[index + 1]]


@lru_cache(maxsize=64)
def _mapped(pack: Pack) -> mmap.mmap:
    with pack.path.open("rb") as file:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


def pack_parts(
    scene_id: str, width: int, height: int, pyramid: Pyramid, tiles: Sequence[bytes], errors: Floats, thumbnail: bytes
) -> list[bytes]:
    """The pieces of a pack's file, in order."""
    files = [*tiles, thumbnail]
    headers = [shared_header(tiles[first:end]) for first, end in pairwise(pyramid.first_tiles)]
    contents = msgspec.msgpack.encode(
        _Contents(scene_id, width, height, pyramid.levels, [*map(len, files)], errors.astype("<f4").tobytes(), headers)
    )
    return [SIGNATURE, len(contents).to_bytes(_LENGTH_BYTES, "little"), contents, *files]
