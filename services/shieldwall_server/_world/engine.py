"""The engine behind a `World`: its entities, input, physics and render table."""

from pymunk import Vec2d

from shieldwall._base.translation import Translator
from shieldwall._protocol.events import Event
from shieldwall._protocol.frame import MICE
from shieldwall_server._input.input_state import InputState
from shieldwall_server._input.shield import Shield
from shieldwall_server._input.touch import Touch
from shieldwall_server._internals import internals, set_internals
from shieldwall_server._manipulation.manipulator import Manipulator
from shieldwall_server._physics.entity import NEVER_ADDED, Change, Entity, EntityState
from shieldwall_server._physics.physics import Hit, Physics
from shieldwall_server._world.checks import require_valid
from shieldwall_server._world.hierarchy import Hierarchy
from shieldwall_server._world.render_table import RenderTable
from shieldwall_server._world.requests import RequestQueue
from shieldwall_server._world.sounds import Playlist
from shieldwall_server._world.theme import DEFAULT_THEME
from shieldwall_server._world.timers import Timers


class Material(EntityState):
    """The state of an entity that the engine updates in every tick, such as cloth."""

    def added(self, engine: "Engine") -> None:
        """Called after the entity is added."""

    def removing(self, engine: "Engine") -> None:
        """Called before the entity is removed."""

    def before_physics(self, engine: "Engine") -> None:
        """Called when the pieces' columns are up to date, before hands act."""

    def after_physics(self, engine: "Engine") -> None:
        """Called after the tick's last substep."""

    def hashed_state(self) -> bytes:
        """Return what the state hash must cover besides the entity's body."""
        return b""


class Widget(EntityState):
    """The state of an entity that takes presses or draws itself, such as a button."""

    def added(self, engine: "Engine") -> None:
        """Called after the entity is added."""

    def removing(self, engine: "Engine") -> None:
        """Called before the entity is removed."""

    def reach(self) -> float:
        """Return how far from its origin, in its own frame, it may take a press."""
        return 0.0

    def distance(self, engine: "Engine", point: complex) -> float | None:
        """Return how far from its middle a press at `point` is, or None if it does not take it."""
        return None

    def press(self, engine: "Engine", touch: Touch) -> None:
        """Take a press, which the app then does not get."""

    def update(self, engine: "Engine") -> None:
        """Called in each tick after the presses, before the app's `on_tick`."""

    def show(self, engine: "Engine") -> None:
        """Called at the end of each tick."""


class Engine:
    """All that the server keeps for one world. Apps never see it."""

    def __init__(self, size: Vec2d) -> None:
        self.size = size
        self.tick = 0
        self.entities: dict[int, Entity] = {}
        self.materials: dict[int, Material] = {}  # by entity id
        self.widgets: dict[Entity, Widget] = {}
        self.hierarchy = Hierarchy()
        self.timers = Timers()
        self.theme, self.translator = DEFAULT_THEME, Translator()
        self.bodies_removed = 0  # in this tick
        self.events: list[Event] = []
        self.playlist = Playlist()
        self.requests = RequestQueue("", 0)  # those of `world.outside`
        self.records = ""  # the line that spectators see under the score
        self.input = InputState(size, self.theme.accent)
        self.physics = Physics(size)
        self.manipulator = Manipulator(self.physics.space)
        self.render_table = RenderTable(self.hierarchy)
        self.came_from, self.launcher_locked = "", False
        self.strict = False  # whether to raise for what a display would refuse
        self.is_first_run, self.restarting = True, False
        self.next_app: str | None = None
        self._last_id = 0

    @property
    def at_laptop(self) -> bool:
        frames = (source.frame for source in self.input.sources.values())
        mice = [frame.device in MICE for frame in frames if frame.origin == "person"]
        return bool(mice) and all(mice)

    def add(self, entity: Entity, parent: Entity | None = None) -> None:
        if entity.alive:
            raise ValueError(f"this {entity.kind} is already in the world")
        if self.strict:
            require_valid(entity)
        if parent is not None:
            self.hierarchy.link(entity, parent)
        if internals(entity) is NEVER_ADDED:
            set_internals(entity, EntityState())
        self._last_id += 1
        entity.id, entity.alive = self._last_id, True
        self.entities[entity.id] = self.render_table.changed[entity.id] = entity
        self.physics.sync(entity)
        self.manipulator.pieces.track(entity)
        state = internals(entity)
        state.on_change = self._note_change
        if isinstance(state, Material):
            self.materials[entity.id] = state
            state.added(self)
        elif isinstance(state, Widget):
            self.widgets[entity] = state
            state.added(self)

    def remove(self, entity: Entity) -> None:
        if not entity.alive:
            return
        if material := self.materials.pop(entity.id, None):
            material.removing(self)
        if widget := self.widgets.pop(entity, None):
            widget.removing(self)
        for child in self.hierarchy.unlink(entity):
            self.remove(child)
        entity.alive = False
        del self.entities[entity.id]
        self.physics.sync(entity)
        self.bodies_removed += entity.body is not None
        self.render_table.forget(entity)
        self.manipulator.pieces.track(entity)
        internals(entity).on_change = None

    def step(self, solid: list[Shield], substeps: int, top_speed: float) -> list[Hit]:
        """Let hands act, run a tick of physics in at least `substeps`, and update the materials."""
        manipulator, needed = self.manipulator, bool(self.manipulator.pieces or self.materials)
        # When the last piece has gone, one more tick releases the traces and the pieces' rows.
        if needed or manipulator.traces or manipulator.pieces.rows:
            touches = self.input.touches if needed else []
            if manipulator.technique == "particles" and not self.materials:  # tips play no part
                touches = [t for t in touches if t.shield is None or t.shield.is_finger]
            manipulator.follow(touches, solid if needed else (), self.input.amount)
            substeps = manipulator.act(substeps, top_speed, self._prepare_pieces)
        else:
            substeps = self.physics.substeps_needed(substeps)
        result = self.physics.step(solid, substeps, top_speed)
        for material in self.materials.values():
            material.after_physics(self)
        return result

    def show(self) -> None:
        """Bring the widgets and the upright looks up to date for a snapshot."""
        for widget in list(self.widgets.values()):
            widget.show(self)
        self.render_table.upright = self.at_laptop

    def _prepare_pieces(self) -> None:
        if self.physics.walled:
            self.manipulator.pieces.clamp_to_table(complex(*self.size))
        for material in self.materials.values():
            material.before_physics(self)

    def _note_change(self, entity: Entity, change: Change) -> None:
        if self.strict:
            require_valid(entity)
        if change == "tint":
            self.render_table.update_tint(entity)
            return
        if change == "physics":
            self.physics.sync(entity)
        if change == "layer":
            self.manipulator.pieces.update_layer(entity)
        elif change != "drawing":
            self.manipulator.pieces.track(entity)
        if change != "manipulation":
            self.render_table.changed[entity.id] = entity
