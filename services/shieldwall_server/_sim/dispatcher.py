"""Passes presses, lifts, keys and tags to an app's widgets and hooks."""

import inspect
import logging
from collections.abc import Iterator
from types import CodeType

from shieldwall_server._input.shield import Shield
from shieldwall_server._input.touch import Touch
from shieldwall_server._physics.entity import Entity
from shieldwall_server._world.app import App
from shieldwall_server._world.engine import Engine, Widget

log = logging.getLogger("shieldwall")
_NEWER_HOOKS = "on_key", "on_tag", "on_tag_lost"
_ROUNDING = 1e-6  # mm
_Target = tuple[Entity, Widget, complex, float]


class Dispatcher:
    def __init__(self, app: App, engine: Engine) -> None:
        self._app, self._engine = app, engine
        self._captured: list[Touch] = []  # those that came down on a widget
        self._tags: list[tuple[int, Shield]] = []
        self._hooks = [name for name in _NEWER_HOOKS if _is_hook(type(app), name)]

    def dispatch(self) -> None:
        """Advance the input by one tick, and report what changed."""
        app, engine = self._app, self._engine
        changes = engine.input.advance()
        targets = self._targets() if any(pressed for _, pressed in changes) else []
        for touch, pressed in changes:
            if pressed and (widget := self._widget_under(touch, targets)):
                self._captured.append(touch)
                widget.press(engine, touch)
            elif touch in self._captured:
                self._captured.remove(touch)
            else:
                (app.on_press if pressed else app.on_lift)(touch)
        for entity, widget in list(engine.widgets.items()):
            if entity.alive:
                widget.update(engine)
        for key in engine.input.pressed_keys:
            self._call("on_key", key)
        before = self._tags
        self._tags = [(s.tag, s) for s in engine.input.shields if s.tag is not None]
        for tagged in (tagged for tagged in before if tagged not in self._tags):
            self._call("on_tag_lost", *tagged)
        for tagged in (tagged for tagged in self._tags if tagged not in before):
            self._call("on_tag", *tagged)

    def _call(self, hook: str, *arguments: object) -> None:
        if hook in self._hooks:
            getattr(self._app, hook)(*arguments)

    def _targets(self) -> list[_Target]:
        """Return the widgets that take presses, each with a circle around it."""
        circle = self._engine.hierarchy.bounding_circle
        return [
            (entity, widget, *circle(entity, reach + _ROUNDING))
            for entity, widget in self._engine.widgets.items()
            if (reach := widget.reach())
        ]

    def _widget_under(self, touch: Touch, targets: list[_Target]) -> Widget | None:
        """Return the widget in the highest layer; among several, the nearest, then the newest."""
        engine, at = self._engine, complex(*touch.pressed_at)
        ranks = {
            widget: (engine.hierarchy.placement(entity).layer, -distance, entity.id)
            for entity, widget, centre, radius in targets
            if abs(at - centre) <= radius and entity.alive
            if (distance := widget.distance(engine, at)) is not None
        }
        return max(ranks, key=ranks.__getitem__, default=None)


def _is_hook(app: type[App], name: str) -> bool:
    """Return whether the server may call a method that the first release did not reserve.

    An app of that release can have a member of the same name, which its own methods then use.
    """
    methods = [
        member
        for base in app.__mro__
        for key, member in vars(base).items()
        if inspect.isfunction(member) and key != name  # an override may call `super()`
    ]
    if any(name in _names_in(method.__code__) for method in methods):
        log.warning(
            "%s uses its own %s, so the server does not call it; if the server should, "
            "move the shared code to a method with another name",
            *(app.__name__, name),
        )
        return False
    return inspect.isfunction(inspect.getattr_static(app, name))


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _names_in(inner)
