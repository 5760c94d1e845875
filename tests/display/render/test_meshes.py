"""Turning looks into triangles."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from shieldwall._protocol.looks import Circle, Look, Polygon, Stroke, Text
from shieldwall_display._render.glyphs import GlyphAtlas
from shieldwall_display._render.meshes import look_mesh

GLYPHS = GlyphAtlas()
paths = st.lists(st.tuples(st.integers(-3, 3), st.integers(-3, 3)), max_size=7)


@given(paths, st.booleans(), st.text(max_size=4))
def test_any_look_however_degenerate_becomes_valid_triangles(points, closed, text):
    look = Look(Stroke(points, closed=closed, glow=3), Polygon(points), Circle(0), Text(text))
    mesh = look_mesh(look, GLYPHS)
    assert np.isfinite(mesh.vertices).all()
    assert len(mesh.indices) % 3 == 0
    assert mesh.indices.max() < len(mesh.vertices)
