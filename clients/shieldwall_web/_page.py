"""The routes from which the table's page loads itself, its shaders, its words and its assets."""

import asyncio
import io
import wave
from collections.abc import AsyncIterator
from functools import cache

import numpy as np
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, Response, StreamingResponse
from starlette.routing import Route

from shieldwall._base.translation import BUILT_IN, Translator, catalogues_in, translatable
from shieldwall._config.schema import ThemeConfig
from shieldwall._media.decoding import RATE
from shieldwall._media.shading import SHADERS, noise_tile, shader_source
from shieldwall._media.synthesis import synthesise
from shieldwall._protocol.assets import is_asset_id
from shieldwall_web._access.invitations import Role
from shieldwall_web._access.roles import Roles
from shieldwall_web._access.sign_in import STATIC, requiring
from shieldwall_web._stream.feed import Feed

_WORDS = {
    "waiting": translatable("Waiting for the table"),
    "down": translatable("Link down: reconnecting"),
    "watching": translatable("Only watching"),
    "expired": translatable("This invitation has ended"),
    "crowded": translatable("Too many people are playing"),
    "refused": translatable("This table takes no players from here"),
    "uninvited": translatable("You need an invitation to watch"),
    "full": translatable("Too many people are watching"),
    "sound": translatable("Tap for sound"),
    "fullscreen": translatable("fullscreen"),
}
_CHUNK_BYTES = 64 * 1024
_BINARY = "application/octet-stream"


def page_routes(theme: ThemeConfig, feed: Feed, roles: Roles) -> list[Route]:
    words = Translator(catalogues_in([BUILT_IN], theme.language) + theme.own_catalogues)
    setup = {
        "language": theme.language.replace("_", "-"),
        "words": {name: words.translate(text) for name, text in _WORDS.items()},
        "shaders": {name: shader_source(name) for name in SHADERS},
        "sounds": list(_sound_files()),
    }
    noise = noise_tile().tobytes()

    async def index(_: Request) -> Response:
        return FileResponse(STATIC / "table.html")

    async def setup_json(_: Request) -> Response:
        return JSONResponse(setup)

    async def noise_file(_: Request) -> Response:
        return _download(noise)

    async def sound(request: Request) -> Response:
        return _download(_sound_files().get(request.path_params["name"]))

    async def asset(request: Request) -> Response:
        name = request.path_params["name"]
        data = await feed.asset(name) if is_asset_id(name) else None
        return _download(data, "private, max-age=86400, immutable")

    return [
        Route("/", index),
        Route("/page/setup", setup_json),
        Route("/page/noise", noise_file),
        Route("/page/sounds/{name}", sound),
        Route("/page/assets/{name}", requiring(Role.WATCH, roles, asset)),
    ]


def _download(data: bytes | None, caching: str = "max-age=3600") -> Response:
    """Return `data` in chunks, since a slow client's socket would copy one large write."""
    if data is None:
        return Response(status_code=404)

    async def chunks() -> AsyncIterator[bytes]:
        for start in range(0, len(data), _CHUNK_BYTES):
            yield data[start : start + _CHUNK_BYTES]
            await asyncio.sleep(0)

    headers = {"content-length": str(len(data)), "cache-control": caching}
    return StreamingResponse(chunks(), headers=headers, media_type=_BINARY)


@cache
def _sound_files() -> dict[str, bytes]:
    """Return each built-in sound as a WAV file."""
    files = {}
    for name, samples in synthesise().items():
        with wave.open(file := io.BytesIO(), "wb") as writer:
            writer.setparams((1, 2, RATE, len(samples), "NONE", ""))
            writer.writeframes((samples * 32767).astype(np.int16).tobytes())
        files[name] = file.getvalue()
    return files
