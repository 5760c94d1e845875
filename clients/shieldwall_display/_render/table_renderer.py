"""Draws the table: entities by layer, with shields and particles between them."""

from collections.abc import Sequence
from weakref import WeakKeyDictionary

import numpy as np

from shieldwall._geometry.motion import to_complex
from shieldwall._geometry.shield_drawing import drawn_parts
from shieldwall._protocol.events import Event
from shieldwall._protocol.frame import Points
from shieldwall._protocol.looks import WHITE, Look
from shieldwall._protocol.snapshot import Outline, Snapshot
from shieldwall_display._render import meshes
from shieldwall_display._render.fields import FieldBatch, Fields
from shieldwall_display._render.mesh_renderer import IDENTITY, MAX_POSES, Batch, MeshRenderer
from shieldwall_display._render.meshes import MeshData
from shieldwall_display._render.particles import Particles
from shieldwall_display._render.static_cache import DrawCall, StaticCache, renders_in_software
from shieldwall_display._view import View

_SHIELD_LAYER = 10  # shields are drawn just below this layer
_IDS_PER_BATCH = 128  # so that a change to one entity reloads only a few
_FLASH_SECONDS, _FLASH_MM = 0.3, 45.0
_EMPTY_LOOK = Look()
_Call = tuple[Batch | FieldBatch, int, int]


class TableRenderer:
    def __init__(self, renderer: MeshRenderer, upright: bool) -> None:
        self._renderer, self._upright = renderer, upright
        self._particles = Particles(renderer.context)
        self._fields = Fields(renderer.context)
        in_software = renders_in_software(renderer.context)
        self._static_cache = StaticCache(renderer) if in_software else None
        self._meshes: WeakKeyDictionary[Look, MeshData] = WeakKeyDictionary()
        self._glyphs = renderer.glyphs  # the atlas that the meshes refer to
        self._batches: dict[int, Batch] = {}
        self._shields = Batch(renderer.context)
        self._flashes: list[tuple[complex, float]] = []
        self._trails: tuple[int, float, dict[int, complex]] = 0, 0.0, {}  # run, time, places

    def draw(
        self,
        view: View,
        snapshot: Snapshot,
        looks: dict[int, Look],
        events: list[Event],
        now: float,
    ) -> None:
        """Draw a snapshot and the effects of `events`. Every pixel of the window is replaced."""
        self._renderer.begin_frame(now)
        if self._glyphs is not self._renderer.glyphs:
            self._glyphs, self._meshes, self._batches = (
                self._renderer.glyphs,
                WeakKeyDictionary(),
                {},
            )
        self._particles.advance(now)
        self._flashes = [flash for flash in self._flashes if now - flash[1] < _FLASH_SECONDS][-32:]
        for event in events:
            self._particles.add_effect(event)
            if event.effect == "flash":
                self._flashes.append((complex(*event.at), now))

        entities = snapshot.entities
        order = np.lexsort((entities.ids, entities.layers))[: MAX_POSES - 1]
        ids, layers = entities.ids[order], entities.layers[order].astype(int)
        shown = [
            looks.get(look, _EMPTY_LOOK) if look else snapshot.live.get(number, _EMPTY_LOOK)
            for number, look in zip(ids.tolist(), entities.looks[order].tolist(), strict=True)
        ]
        tints = entities.tints[order].astype(">u4").view(np.uint8).reshape(-1, 4) / 255
        poses = np.column_stack([entities.poses[order], tints])
        if self._upright:
            poses[[look.upright for look in shown], 2] = 0
        self._add_trails(snapshot.run, ids.tolist(), shown, poses, now)

        self._renderer.begin(view, np.concatenate([poses, IDENTITY]))
        keys, firsts = np.unique(layers * 2**32 + ids // _IDS_PER_BATCH, return_index=True)
        bounds = [*firsts.tolist(), len(ids)]
        batches = {
            key: (self._batch(key, shown[first:end]), first, end)
            for key, first, end in zip(keys.tolist(), bounds, bounds[1:], strict=False)
        }
        self._batches = {key: batch for key, (batch, _, _) in batches.items()}
        pixels_per_mm = view.zoom * self._renderer.context.window.get_pixel_ratio()
        for batch, first, end in batches.values():
            self._renderer.choose_textures(batch, poses[first:end], pixels_per_mm)
        self._shields.load(self._shield_mesh(snapshot.outlines, now))
        batches[_SHIELD_LAYER * 2**32 - 1] = self._shields, len(poses), len(poses)
        calls: list[tuple[int, _Call]] = [
            (int(layers[row]) * 2**32, (batch, row, row + 1))
            for row, batch in self._fields.load(shown, poses, now)
        ]
        calls += batches.items()
        calls.sort(key=lambda call: call[0])  # stable, so fields stay first in their layers
        self._draw_batches(view, [call for _, call in calls], poses, now)

    def _draw_batches(self, view: View, batches: list[_Call], poses: Points, now: float) -> None:
        """Draw the batches in order. Each comes with the range of its rows in `poses`."""
        context, shown = self._renderer.context, 0
        if self._static_cache:
            calls = [
                (DrawCall(batch, batch.version, poses[first:end].tobytes()), first)
                for batch, first, end in batches
            ]
            shown = self._static_cache.draw(view, calls, now)
        if not shown:
            context.window.clear()
        context.scissor = view.scissor(1)  # arcade scales the window's own by the pixel ratio
        for batch, first, _ in batches[shown:]:
            self._renderer.draw(batch, first)
        self._particles.draw(view)
        context.scissor = None

    def _batch(self, key: int, looks: list[Look]) -> Batch:
        batch = self._batches.get(key) or Batch(self._renderer.context)
        if batch.key != (current := tuple(looks)):
            batch.key = current
            batch.load(meshes.join([self._mesh(look) for look in looks], numbered=True))
        return batch

    def _mesh(self, look: Look) -> MeshData:
        if (mesh := self._meshes.get(look)) is None:
            mesh = self._meshes[look] = meshes.look_mesh(look, self._renderer.glyphs)
        return mesh

    def _add_trails(
        self, run: int, ids: list[int], looks: list[Look], poses: Points, now: float
    ) -> None:
        rows = [row for row, look in enumerate(looks) if look.trail and look.parts]
        places = {ids[row]: complex(poses[row, 0], poses[row, 1]) for row in rows}
        (last_run, then, last), self._trails = self._trails, (run, now, places)
        rows = [row for row in rows if last.get(ids[row], places[ids[row]]) != places[ids[row]]]
        if rows and last_run == run and now - then < 0.25:
            start = np.array([last[ids[row]] for row in rows])
            colours = [getattr(looks[row].parts[0], "colour", WHITE)[:3] for row in rows]
            rgb = np.array(colours) / 255 * poses[rows, 5:8] * poses[rows, 8:]
            widths = np.array([looks[row].trail for row in rows]) * poses[rows, 3]
            self._particles.add_trails(start, to_complex(poses[rows, :2]), widths, rgb, now - then)

    def _shield_mesh(self, outlines: Sequence[Outline], now: float) -> MeshData:
        parts = []
        for outline in outlines:
            dots, solids = drawn_parts(outline)
            if len(dots):
                parts.append(meshes.discs(to_complex(dots), 1.1, (*outline.colour[:3], 170)))
            for points in solids:
                rings = [to_complex(ring) for ring in points]
                parts.append(meshes.fill(rings, (*outline.colour[:3], 52)))
                for ring in rings:
                    edge = meshes.ribbon(ring, 2.2, outline.colour, glow=7.0, closed=True)
                    self._add_flashes(edge, now)
                    parts.append(edge)
        return meshes.join(parts)

    def _add_flashes(self, edge: MeshData, now: float) -> None:
        """Whiten an outline near the places where it was just hit."""
        if self._flashes:
            places, times = np.array(self._flashes).T
            distances = np.abs(to_complex(edge.vertices[:, meshes.XY])[:, None] - places)
            brightness = (1 - distances / _FLASH_MM) * (1 - (now - times.real) / _FLASH_SECONDS)
            edge.vertices[:, meshes.RGB] += brightness.max(axis=1).clip(0)[:, None] * 2.5
