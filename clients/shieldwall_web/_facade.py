"""All that the command line may use of the gateway."""

from shieldwall_web._access.invitations import Role
from shieldwall_web._access.roles import invitations_for
from shieldwall_web._main import main

__all__ = ["Role", "invitations_for", "main"]
