"""/operator: the page, its data and its actions. Every route needs the operator's role."""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError
from starlette.background import BackgroundTask
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from shieldwall._base.clock import wall_clock
from shieldwall._base.errors import UserError
from shieldwall._base.state_folder import PREVIEW_REQUEST, PREVIEW_SECONDS, preview_folder
from shieldwall._net.address import Address, Port
from shieldwall._net.sockets import ask
from shieldwall._recording.usage import read_usage, usage_folder
from shieldwall_web._access.invitations import Role
from shieldwall_web._access.roles import Roles
from shieldwall_web._access.sign_in import STATIC, Endpoint, requiring
from shieldwall_web._operator.monitoring import TableStatus

_USAGE_DAYS = 30
_COMMAND_SECONDS, _PROGRAM_SECONDS = 10.0, 120.0


class _Command(BaseModel):
    name: Literal["app", "table.restart", "table.lock", "table.volume"]
    value: str | bool | float | None = None


class _Operator:
    """The endpoints. Each may block, so it is called on a thread, with the request's body."""

    def __init__(self, table: Address, roles: Roles) -> None:
        self._table, self._roles = table, roles

    def command(self, _: Request, body: bytes) -> Response:
        command = _Command.model_validate_json(body)
        if ".py" in str(command.value):  # the server trusts a gateway on its own machine
            raise UserError("a browser may choose only an installed app")
        ask(self._table, "command", command.model_dump(), Port.CONTROL, _COMMAND_SECONDS)
        return Response(status_code=204)

    def report(self, _: Request, __: bytes) -> Response:
        return JSONResponse(ask(self._table, "report", port=Port.CONTROL))

    def usage(self, _: Request, __: bytes) -> Response:
        since = date.today() - timedelta(_USAGE_DAYS - 1)
        rows = read_usage(usage_folder(self._local_port()), since)
        days = [(since + timedelta(n)).isoformat() for n in range(_USAGE_DAYS)]
        return JSONResponse({"days": days, "rows": [row._asdict() for row in rows]})

    def cameras(self, _: Request, __: bytes) -> Response:
        """Ask the sensor for previews, and list the cameras that have a recent one."""
        (folder := preview_folder(self._local_port())).mkdir(parents=True, exist_ok=True)
        (folder / PREVIEW_REQUEST).touch()
        numbers = []
        for path in folder.glob("[0-9]*.jpg"):
            with suppress(FileNotFoundError):
                if wall_clock() - path.stat().st_mtime < PREVIEW_SECONDS:
                    numbers.append(int(path.stem))
        return JSONResponse(sorted(numbers))

    def camera(self, request: Request, _: bytes) -> Response:
        path = preview_folder(self._local_port()) / f"{request.path_params['number']}.jpg"
        return Response(path.read_bytes(), media_type="image/jpeg")

    def mark(self, _: Request, __: bytes) -> Response:
        def write(path: Path) -> None:
            self._run("mark", str(folder := path.with_suffix("")))
            shutil.make_archive(str(folder), "zip", folder)

        return _download(f"mark-{datetime.now():%Y%m%d-%H%M%S}.zip", write)

    def canvases(self, _: Request, __: bytes) -> Response:
        return Response(self._run("canvas", "list", "--json"), media_type="application/json")

    def canvas(self, request: Request, _: bytes) -> Response:
        name = request.query_params.get("name", "current").replace("\0", "")
        kind = "svg" if request.query_params.get("format") == "svg" else "png"
        return _download(
            f"canvas.{kind}",
            lambda path: self._run("canvas", "export", str(path), f"--name={name}"),
        )

    def _local_port(self) -> int:
        if not self._table.is_local:
            raise UserError("this needs a gateway on the table's own machine")
        return self._table.port

    def _run(self, *arguments: str) -> bytes:
        """Run a `shieldwall` command for this table, and return its output."""
        program = [sys.executable, "-P", "-m", "shieldwall_cli"]
        result = subprocess.run(
            [*program, *arguments, f"--port={self._local_port()}"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_PROGRAM_SECONDS,
        )
        if result.returncode:
            raise UserError(result.stderr.decode(errors="replace").removeprefix("shieldwall: "))
        return result.stdout

    def route(self, path: str, method: str, answer: Callable[[Request, bytes], Response]) -> Route:
        async def endpoint(request: Request) -> Response:
            try:
                return await run_in_threadpool(answer, request, await request.body())
            except ValidationError:
                return PlainTextResponse("this is not one of the operator's commands", 400)
            except subprocess.TimeoutExpired as error:
                reason = (
                    f"this took over {error.timeout:g} s; try again when the table is less busy"
                )
                return PlainTextResponse(reason, 409)
            except (UserError, OSError) as error:
                return PlainTextResponse(str(error), 409)

        return _guarded(path, method, self._roles, endpoint)


def _download(name: str, write: Callable[[Path], object]) -> Response:
    """Return a response with the file that `write` makes, which is deleted once it is sent."""
    folder = tempfile.TemporaryDirectory()  # also deleted when it is dropped after an error
    write(path := Path(folder.name, name))
    return FileResponse(path, filename=name, background=BackgroundTask(folder.cleanup))


def _guarded(path: str, method: str, roles: Roles, endpoint: Endpoint) -> Route:
    return Route(f"/operator{path}", requiring(Role.OPERATE, roles, endpoint), methods=[method])


def operator_routes(table: Address, status: TableStatus, roles: Roles) -> list[Route]:
    async def page(_: Request) -> Response:
        return FileResponse(STATIC / "operator" / "operator.html")

    async def current_status(_: Request) -> Response:
        return JSONResponse(await status.get())

    operator = _Operator(table, roles)
    return [
        _guarded("", "GET", roles, page),
        _guarded("/status", "GET", roles, current_status),
        operator.route("/report", "GET", operator.report),
        operator.route("/usage", "GET", operator.usage),
        operator.route("/cameras", "GET", operator.cameras),
        operator.route("/cameras/{number:int}", "GET", operator.camera),
        operator.route("/canvases", "GET", operator.canvases),
        operator.route("/canvas", "GET", operator.canvas),
        operator.route("/command", "POST", operator.command),
        operator.route("/mark", "POST", operator.mark),
    ]
