"""Saves pictures of the window for its user."""

from datetime import datetime
from pathlib import Path

import platformdirs
from PIL.Image import Image


def save_picture(image: Image) -> Path:
    """Save it in the user's folder for pictures, under the present time, and return its path."""
    folder = platformdirs.user_pictures_path()
    folder.mkdir(parents=True, exist_ok=True)
    stamp = datetime.now().strftime("%Y-%m-%d-%H%M%S.%f")[:-3]
    path = folder / f"shieldwall-{stamp}.png"
    image.convert("RGB").save(path, compress_level=1)  # quick, since the window waits for it
    return path
