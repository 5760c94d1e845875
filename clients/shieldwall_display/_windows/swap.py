"""Waits for a buffer swap, so that a driver never queues frames behind one another."""

import ctypes
import sys
from typing import Any

import arcade


def wait_for_swap(window: arcade.Window) -> None:
    """Block until the last `flip` has reached the monitor.

    With most drivers `glFinish` does that. Mesa returns from it early, but has an extension.
    """
    window.ctx.finish()
    context: Any = window.context
    glx = getattr(context.config, "glx_info", None)
    if sys.platform == "linux" and glx and glx.have_extension("GLX_OML_sync_control"):
        from pyglet.gl.glxext_arb import glXWaitForSbcOML

        unused = [ctypes.byref(ctypes.c_int64()) for _ in range(3)]
        display = ctypes.cast(context.x_display, glXWaitForSbcOML.argtypes[0])
        glXWaitForSbcOML(display, context.glx_window, 0, *unused)  # 0: every swap so far
