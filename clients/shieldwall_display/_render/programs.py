"""Compiles the shaders that the display shares with browsers."""

from arcade import ArcadeContext
from arcade.gl import Program

from shieldwall._media.shading import shader_source


def shared_program(context: ArcadeContext, name: str, **flags: bool) -> Program:
    """Return the program of NAME.vert and NAME.frag, with each flag defined as 0 or 1."""
    header = "#version 330\n" + "".join(f"#define {flag} {on:d}\n" for flag, on in flags.items())
    vertex, fragment = (header + shader_source(f"{name}.{end}") for end in ("vert", "frag"))
    return context.program(vertex_shader=vertex, fragment_shader=fragment)
