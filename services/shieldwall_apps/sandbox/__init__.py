"""The sandbox: things to push, gather, fold and throw, and three timed tasks."""

from shieldwall_apps.sandbox._app import Sandbox

__all__ = ["Sandbox"]
