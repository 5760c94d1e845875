"""The paths of a running table's log, its input journal and the request file of `mark`."""

from pathlib import Path

import platformdirs

JOURNAL_SECONDS = 600


def state_folder(port: int) -> Path:
    return platformdirs.user_state_path("shieldwall") / f"table-{port}"


def journal_path(port: int) -> Path:
    return state_folder(port) / "journal" / "input.mcap"


def image_order_path(port: int) -> Path:
    return state_folder(port) / "images.order"
