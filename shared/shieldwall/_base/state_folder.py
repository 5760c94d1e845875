"""The paths of a running table's log, its input journal, and the sensor's files on request."""

from pathlib import Path

import platformdirs

JOURNAL_SECONDS = 600
PREVIEW_REQUEST = "request"  # the sensor writes previews while this file in their folder is new
PREVIEW_SECONDS = 3.0


def state_folder(port: int) -> Path:
    return platformdirs.user_state_path("shieldwall") / f"table-{port}"


def journal_path(port: int) -> Path:
    return state_folder(port) / "journal" / "input.mcap"


def preview_folder(port: int) -> Path:
    return state_folder(port) / "previews"


def image_order_path(port: int) -> Path:
    return state_folder(port) / "images.order"
