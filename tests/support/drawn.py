"""What a display would draw of a `testing.Table`."""

from typing import NamedTuple

from shieldwall_server.api import Look, Text


class Row(NamedTuple):
    look: Look
    layer: int
    pose: list  # x, y, angle and the two scales


def drawn(table):
    """Return a row for each entity that has a look, by its id."""
    render_table = table._simulation.run.engine.render_table
    columns, live = render_table.columns()
    rows = zip(columns.ids.tolist(), columns.looks, columns.layers, columns.poses, strict=True)
    return {
        number: Row(live.get(number) or render_table.looks[look], layer, pose.tolist())
        for number, look, layer, pose in rows
    }


def texts(table):
    """Return each text that is drawn, with its x, y and angle, except the menu buttons'."""
    menus = [button.icon.id for button in table.entities("menu")]
    return [
        (part.text, *(round(value, 2) for value in row.pose[:3]))
        for number, row in drawn(table).items()
        for part in row.look.parts
        if isinstance(part, Text) and number not in menus
    ]
