"""Images that are drawn with no window, for `export`."""

import subprocess
import sys
from string import ascii_letters

from shieldwall._protocol.looks import WHITE, read_look
from shieldwall_display._windows.offscreen import render_images
from shieldwall_server.api import App, Entity, Look, Text
from shieldwall_server.testing import Table


def scenes():
    """Yield each of some texts twice. Each has letters that are new."""
    table, looks = Table(App), {}
    label = table.world.add(Entity(None, (400, 200)))
    table.world.score = [("0", WHITE)]
    for start, end in ((0, 1), (1, 4), (4, 8), (8, 13)):
        label.look = Look(Text(ascii_letters[start:end], 40))
        table.wait(1 / 60)
        snapshot = table._snapshots.snapshot([])
        new = set(snapshot.entities.looks.tolist()) - looks.keys()
        looks.update((number, read_look(look)) for number, look in table._snapshots.looks(new))
        yield from [(snapshot, looks, [])] * 2


def test_the_first_image_of_a_text_has_all_its_letters():
    result = subprocess.run([sys.executable, __file__], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    digests = result.stdout.split()
    assert len(set(digests)) == 4
    assert digests[::2] == digests[1::2]


if __name__ == "__main__":  # arcade chooses between a screen and none once, as it is imported
    for image in render_images(scenes(), {}.get, (320, 180)):
        print(hash(image.tobytes()))
