"""Signing in as an operator, and the checks that a route puts before its endpoint."""

from collections.abc import Awaitable, Callable
from functools import wraps
from pathlib import Path

from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route

from shieldwall._base.errors import UserError
from shieldwall_web._access.invitations import Role
from shieldwall_web._access.roles import Roles

Endpoint = Callable[[Request], Awaitable[Response]]
STATIC = Path(__file__).parent.parent / "static"
_SESSION_HOURS = 12.0  # after signing in with the key
_COOKIE_SECONDS = 400 * 86400  # the longest that browsers allow; the invitation ends sooner
_CHALLENGE = {"www-authenticate": "Bearer"}


def requiring(role: Role, roles: Roles, endpoint: Endpoint) -> Endpoint:
    """Return `endpoint` behind a check of the role. A page for operators asks to sign in."""

    @wraps(endpoint)
    async def checked(request: Request) -> Response:
        if roles.of_request(request) >= role:
            return await endpoint(request)
        if role is not Role.OPERATE:
            return PlainTextResponse("this needs an invitation", 401, _CHALLENGE)
        if "text/html" in request.headers.get("accept", ""):
            return HTMLResponse((STATIC / "sign-in.html").read_bytes(), 401, _CHALLENGE)
        return PlainTextResponse("this needs the table's key", 401, _CHALLENGE)

    return checked


def session_routes(roles: Roles) -> list[Route]:
    """POST /session takes the key file's text or an operator's token, and DELETE signs out."""

    async def sign_in(request: Request) -> Response:
        token = (await request.body()).decode(errors="replace").strip()
        if roles.key is None:
            return PlainTextResponse("This table has no key. Make one with: shieldwall key", 401)
        if roles.of_token(token) is not Role.OPERATE:
            return PlainTextResponse("This is not the table's key, or the link has expired.", 401)
        if roles.invitations.role_of(token, roles.key) is not Role.OPERATE:
            try:  # the browser must not keep the key itself
                _, token = roles.invitations.issue(Role.OPERATE, _SESSION_HOURS, roles.key)
            except (UserError, OSError) as error:
                return PlainTextResponse(f"The session cannot be stored: {error}", 503)
        response = Response(status_code=204)
        secure = request.headers.get("origin", "").startswith("https:")
        response.set_cookie(
            roles.cookie, token, _COOKIE_SECONDS, httponly=True, samesite="strict", secure=secure
        )
        return response

    async def sign_out(request: Request) -> Response:
        token = request.cookies.get(roles.cookie, "")
        if roles.invitations.role_of(token, roles.key) is Role.OPERATE:
            roles.invitations.revoke(token)
        response = Response(status_code=204)
        response.delete_cookie(roles.cookie)
        return response

    return [
        Route("/session", sign_in, methods=["POST"]),
        Route("/session", sign_out, methods=["DELETE"]),
    ]
