"""A display's connections to a table."""

from shieldwall._client.spectator import Spectator
from shieldwall._net.address import Address
from shieldwall._net.handshake import Rejected
from shieldwall._protocol.frame import Frame
from shieldwall_display._client.steady_sender import SteadySender


class TableClient(Spectator):
    """A spectator that, if it `plays`, also sends a player's frames."""

    def __init__(self, address: Address, plays: bool = False) -> None:
        super().__init__(address)
        self.play_rejection = ""  # why the table rejects our frames; empty if it does not
        self._sender = SteadySender(address) if plays else None

    def close(self) -> None:
        super().close()
        if self._sender:
            self._sender.close()

    def send(self, frame: Frame) -> None:
        try:
            if self._sender and self._sender.send(frame):
                self.play_rejection = ""
        except Rejected as error:
            self.play_rejection = str(error)

    def _warning(self, now: float) -> str:
        only_watches = self.play_rejection and self.is_up(now)
        return self.watch_rejection or (
            f"only watching: {self.play_rejection}" if only_watches else ""
        )
