"""The folder in which a table keeps its log and its journal, and takes `mark`'s orders."""

from pathlib import Path

import platformdirs

JOURNAL_SECONDS = 600


def state_folder(port: int) -> Path:
    return platformdirs.user_state_path("shieldwall") / f"table-{port}"


def journal_path(port: int) -> Path:
    return state_folder(port) / "journal" / "input.mcap"


def image_order_path(port: int) -> Path:
    return state_folder(port) / "images.order"
