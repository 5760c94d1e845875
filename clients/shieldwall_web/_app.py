"""The gateway's ASGI application: every route, and the middleware before them."""

import mimetypes

from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.routing import BaseRoute, Mount, WebSocketRoute
from starlette.staticfiles import StaticFiles

from shieldwall._base.errors import Rejections
from shieldwall._config.schema import Config
from shieldwall._net.address import Address
from shieldwall_web._access.guard import Guard
from shieldwall_web._access.limits import MAX_BODY_BYTES
from shieldwall_web._access.roles import Roles
from shieldwall_web._access.sign_in import STATIC, session_routes
from shieldwall_web._operator.monitoring import TableStatus, monitoring_routes
from shieldwall_web._operator.routes import operator_routes
from shieldwall_web._page import page_routes
from shieldwall_web._stream.audience import Audience
from shieldwall_web._stream.feed import Feed

mimetypes.add_type("text/javascript", ".js")  # the registry of Windows may say text/plain


def build_app(config: Config, table: Address, host: str) -> tuple[Starlette, Audience]:
    """Return the application for `table`, and its audience, which must be run beside it.

    `host` is the address or name that the gateway listens on.
    """
    feed, rejections = Feed(table), Rejections()
    roles = Roles(table, config.network, lambda: feed.is_keyed)
    audience = Audience(table, feed, roles, rejections)
    routes: list[BaseRoute] = [
        *page_routes(config.theme, feed, roles),
        WebSocketRoute("/page/socket", audience.serve),
        *session_routes(roles),
        *monitoring_routes(status := TableStatus(table), roles),
        *operator_routes(table, status, roles),
        Mount("/static", StaticFiles(directory=STATIC)),
    ]
    guard = Middleware(Guard, config.web.url or "", [host, *config.web.hosts], rejections)
    return Starlette(routes=routes, middleware=[guard], max_body_size=MAX_BODY_BYTES), audience
