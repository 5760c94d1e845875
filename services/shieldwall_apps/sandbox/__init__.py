"""The sandbox: things to push, gather, fold and throw, and three timed tasks."""

from ._app import Sandbox

__all__ = ["Sandbox"]
