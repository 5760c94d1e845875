"""The gateway's ASGI application: every route, and the middleware before them."""

import mimetypes

from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.routing import BaseRoute, Mount
from starlette.staticfiles import StaticFiles

from shieldwall._base.errors import Rejections
from shieldwall._config.schema import Config
from shieldwall._net.address import Address
from shieldwall_web._access.guard import Guard
from shieldwall_web._access.limits import MAX_BODY_BYTES
from shieldwall_web._access.roles import Roles
from shieldwall_web._access.sign_in import STATIC, session_routes

mimetypes.add_type("text/javascript", ".js")  # the registry of Windows may say text/plain


def build_app(config: Config, table: Address, host: str) -> Starlette:
    """Return the application for `table`. `host` is the address or name that it listens on."""
    roles, rejections = Roles(table, config.network), Rejections()
    routes: list[BaseRoute] = [
        *session_routes(roles),
        Mount("/static", StaticFiles(directory=STATIC)),
    ]
    guard = Middleware(Guard, config.web.url or "", [host, *config.web.hosts], rejections)
    return Starlette(routes=routes, middleware=[guard], max_body_size=MAX_BODY_BYTES)
