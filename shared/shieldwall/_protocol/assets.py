"""The `asset` message, by which a display fetches a picture or a sound in chunks.

An asset is named by the hash of its file. A picture is fetched as a *rendition*, a PNG or JPEG file
of the size that the display needs.
"""

import re

from shieldwall._protocol import wire

MAX_ASSET_BYTES = 64 * 1024 * 1024  # of a file, and of a rendition
MAX_SOUND_SECONDS = 600
CHUNK_BYTES = 128 * 1024
RENDITION_SIDES = (64, 128, 256, 512, 1024, 2048, 4096)  # the most pixels along the longer side
_ASSET_ID = re.compile(r"[0-9a-f]{32}(@\d{2,4})?")


def rendition_id(picture: str, side: int) -> str:
    return f"{picture}@{side}"


def is_asset_id(text: str) -> bool:
    return bool(_ASSET_ID.fullmatch(text))


def read_asset_id(value: object) -> str:
    if not (isinstance(value, str) and is_asset_id(value)):
        raise wire.invalid("an asset's id", "a hash", value)
    return value


def read_request(request: wire.Fields) -> tuple[str, int]:
    """Return the id and the offset that a request or an answer names."""
    offset = wire.integer(request.get("offset"), "offset", 0, MAX_ASSET_BYTES)
    return read_asset_id(request.get("id")), offset


def chunk_answer(asset: str, offset: int, data: bytes | None) -> bytes:
    """Return the answer with the chunk of `data` at `offset`. None means: ask again later."""
    chunk = (
        {} if data is None else {"total": len(data), "data": data[offset : offset + CHUNK_BYTES]}
    )
    return wire.pack("asset", {"id": asset, "offset": offset, **chunk})
