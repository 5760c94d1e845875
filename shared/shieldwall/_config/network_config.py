"""The config's [network] table."""

from dataclasses import replace
from pathlib import Path

import platformdirs
from pydantic import Field

from shieldwall._config.settings import Settings
from shieldwall._net.address import Address
from shieldwall._net.keys import Key, read_key


class NetworkConfig(Settings):
    """Where the services meet, and who may join them from another machine."""

    port: int = Field(
        default=7460, ge=1024, le=65532, description="The first of the table's four TCP ports."
    )
    key: str = Field(
        default="table.key",
        min_length=1,
        description="The file that `shieldwall key` makes, which other machines need to play.",
    )
    watching_needs_key: bool = Field(
        default=False, description="Turn away spectators on other machines that have no key."
    )

    @property
    def key_path(self) -> Path:
        # A config that was read from a file has made this path absolute already.
        return platformdirs.user_config_path("shieldwall") / self.key

    def stored_key(self) -> Key | None:
        return read_key(self.key_path) if self.key_path.exists() else None

    def with_key(self, address: Address, file: Path | None) -> Address:
        """The key in `file`, or else for another machine the stored one, if there is one."""
        if file:
            return replace(address, key=read_key(file))
        return address if address.is_local else replace(address, key=self.stored_key())
