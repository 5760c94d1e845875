"""Invitations, the table's key, and the roles that they give."""

import re
import shutil
from dataclasses import replace

import pytest

from shieldwall._base.errors import UserError
from shieldwall._config.schema import NetworkConfig
from shieldwall._net.address import Address
from shieldwall._net.keys import new_key
from shieldwall_web._access import invitations
from shieldwall_web._access.invitations import Role
from shieldwall_web._access.roles import Roles
from support.gateway import gateway
from support.paths import GOLDEN
from support.processes import assert_refused, shieldwall

CLOSED = NetworkConfig(watching_needs_key=True)


def test_an_invitation_gives_its_role_until_it_expires_or_is_revoked(monkeypatch, private_home):
    roles = Roles(Address(), NetworkConfig())
    (_, short), (long_one, long) = (roles.invitations.issue(Role.PLAY, hours) for hours in (1, 3))
    assert roles.of_token(short) is roles.of_token(long) is Role.PLAY
    for wrong in "", long[:-1], long_one.id, long_one.id + short[6:], long_one.digest, "../x", "é":
        assert roles.of_token(wrong) is Role.WATCH
    assert not any(long[6:] in path.read_text() for path in private_home.rglob("*.json"))
    monkeypatch.setattr(invitations, "wall_clock", lambda: long_one.expires - 3600)
    assert (roles.of_token(short), roles.of_token(long)) == (Role.WATCH, Role.PLAY)
    assert roles.invitations.current() == [long_one]
    assert roles.invitations.revoke(long_one.id) == 1
    assert roles.of_token(long) is Role.WATCH


def test_watching_follows_the_tables_rule(key):
    for roles in Roles(Address(), CLOSED), Roles(Address(), NetworkConfig(), lambda: True):
        assert roles.of_token("") is Role.NONE
        assert roles.of_token(roles.invitations.issue(Role.WATCH, 1)[1]) is Role.WATCH
        assert roles.of_token(key.for_watching().secret.hex()) is Role.WATCH


def test_operating_needs_the_key_that_plays_and_ends_when_that_is_replaced():
    table = Address(key=(key := new_key()))
    roles = Roles(table, CLOSED)
    _, token = roles.invitations.issue(Role.OPERATE, 1, key)
    assert roles.of_token(token) is roles.of_token(key.secret.hex()) is Role.OPERATE
    assert Roles(replace(table, key=new_key()), CLOSED).of_token(token) is Role.NONE
    watching = Roles(replace(table, key=key.for_watching()), CLOSED)
    assert watching.of_token(key.for_watching().secret.hex()) is Role.WATCH
    for unfit in None, key.for_watching():
        with pytest.raises(UserError, match="needs the table's key"):
            roles.invitations.issue(Role.OPERATE, 1, unfit)


def test_signing_in_gives_a_cookie_that_is_not_the_key_and_signing_out_ends_it(port, key):
    with gateway(port) as web:
        for wrong in b"", b"\xff", new_key().secret.hex(), web.invite(Role.PLAY):
            assert web.http.post("/session", content=wrong).status_code == 401
        response = web.http.post("/session", content=NetworkConfig().key_path.read_bytes())
        cookie, roles = response.headers["set-cookie"], Roles(web.table, NetworkConfig())
        assert "HttpOnly" in cookie and "SameSite=strict" in cookie
        assert key.secret.hex() not in cookie
        assert roles.of_token(token := response.cookies[roles.cookie]) is Role.OPERATE
        web.http.delete("/session")
        assert roles.of_token(token) is Role.WATCH


def test_the_command_makes_lists_and_revokes_invitations():
    made = shieldwall("invite", "--hours", 2)
    link = re.search(r"http://127.0.0.1:8460/#(\S+)", made.stdout)
    assert "█" in made.stdout and link[1] not in made.stderr
    assert Roles(Address(), CLOSED).of_token(link[1]) is Role.PLAY
    assert shieldwall("invite", "--list").stdout.split()[:2] == [link[1][:6], "play"]
    assert shieldwall("invite", "--revoke", link[0]).returncode == 0
    assert_refused(shieldwall("invite", "--revoke", link[1][:6]), "no open invitation")


def test_an_invitation_of_version_1_still_gives_its_role(tmp_path):
    shutil.copy(GOLDEN / "invitation-v1.json", tmp_path / "c0ffee.json")
    assert invitations.Invitations(tmp_path).role_of("c0ffee" + "A" * 22) is Role.PLAY
