"""`shieldwall invite`: make, list and revoke the links with which browsers play or operate."""

import logging
import time
from typing import Annotated

from typer import Option

from shieldwall._base.errors import UserError
from shieldwall._config.schema import Config, load_config
from shieldwall._net.address import LOOPBACK, Address
from shieldwall._net.web_address import DEFAULT_LISTEN, published_url
from shieldwall_cli._common import options as o
from shieldwall_cli._common.qr_code import print_qr_code

log = logging.getLogger("shieldwall")
DEFAULT_HOURS = 12.0
_MAX_HOURS = 24 * 366


def invite(
    host: o.Host = LOOPBACK,
    watch: Annotated[
        bool, Option("--watch", help="Only to watch, where that needs a key.")
    ] = False,
    operate: Annotated[bool, Option("--operate", help="To operate the table.")] = False,
    hours: Annotated[float, Option(metavar="N", help="How long it lasts.")] = DEFAULT_HOURS,
    show_list: Annotated[bool, Option("--list", help="List the open invitations.")] = False,
    revoke: Annotated[
        str | None, Option(metavar="ID", help="End an invitation at once, or `all`.")
    ] = None,
    key: o.KeyFile = None,
    port: o.BasePort = None,
    config: o.ConfigFile = None,
) -> None:
    """Print a link and a QR code with which browsers play. Run it on the gateway's machine."""
    from shieldwall_web._facade import invitations_for

    if watch + operate + show_list + (revoke is not None) > 1:
        raise UserError("give only one of --watch, --operate, --list and --revoke")
    if not 0 < hours <= _MAX_HOURS:
        raise UserError(f"--hours must be above 0 and at most {_MAX_HOURS}, which is a year")
    settings = load_config(config)
    table = o.table_at(settings, port, host, key)
    if show_list:
        for each in invitations_for(table).current():
            print(f"{each.id}  {each.role.name.lower():8} until {_date(each.expires)}")
    elif revoke is not None:
        count = invitations_for(table).revoke(revoke.strip().rpartition("#")[2].lower())
        if not count and revoke != "all":
            raise UserError("no open invitation has that id; see `shieldwall invite --list`")
        log.info("revoked %d invitation%s", count, "s" * (count != 1))
    else:
        print_invitation(
            settings, table, "operate" if operate else "watch" if watch else "play", hours
        )


def print_invitation(settings: Config, table: Address, role: str, hours: float) -> None:
    """Make an invitation, and print it to standard output, which no log gets."""
    from shieldwall_web._facade import Role, invitations_for

    key = (table.key or settings.network.stored_key()) if role == "operate" else None
    invitation, token = invitations_for(table).issue(Role[role.upper()], hours, key)
    if (url := settings.web.url or published_url(table)) is None:
        url = f"http://{DEFAULT_LISTEN}/"
        log.warning("no gateway is running; start one with `shieldwall run --web`")
    link = f"{url}{'operator' * (role == 'operate')}#{token}"
    print(f"To {role} until {_date(invitation.expires)} (invitation {invitation.id}):\n{link}")
    print_qr_code(link)


def _date(seconds: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(seconds))
