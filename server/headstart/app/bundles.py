"""Several tiles in one run of bytes, as the page reads them.

Little-endian 32-bit words: the count; then each tile's number, slot and size. Then the tiles' image files, in order,
each without its level's header.
"""

import struct

from headstart.panoramas.pack import Pack
from headstart.streaming.session import Bundle


def encode_bundle(pack: Pack, bundle: Bundle) -> bytes:
    files = pack.payloads([tile for tile, _ in bundle])
    words = [word for (tile, slot), file in zip(bundle, files, strict=True) for word in (tile, slot, len(file))]
    return b"".join([struct.pack(f"<{1 + len(words)}I", len(bundle), *words), *files])
