"""The engine behind a `World`: its entities, input, physics and render table."""

from pymunk import Vec2d

from shieldwall._protocol.events import Event
from shieldwall_server._input.input_state import InputState
from shieldwall_server._input.shield import Shield
from shieldwall_server._internals import internals, set_internals
from shieldwall_server._manipulation.manipulator import Manipulator
from shieldwall_server._physics.ball_sweep import Bounce
from shieldwall_server._physics.entity import NEVER_ADDED, Entity, EntityState
from shieldwall_server._physics.solver import Hit, Physics
from shieldwall_server._world.render_table import RenderTable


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


class Engine:
    """All that the server keeps for one world. Apps never see it."""

    def __init__(self, size: Vec2d) -> None:
        self.size = size
        self.tick = 0
        self.entities: dict[int, Entity] = {}
        self.materials: dict[int, Material] = {}  # by entity id
        self.bodies_removed = 0  # in this tick
        self.events: list[Event] = []
        self.input = InputState(size)
        self.physics = Physics(size)
        self.manipulator = Manipulator(self.physics.space)
        self.render_table = RenderTable(self.physics.space)
        self.came_from, self.launcher_locked = "", False
        self.restarting = False
        self.next_app: str | None = None
        self._last_id = 0

    def add(self, entity: Entity) -> None:
        if entity.alive:
            raise ValueError(f"this {entity.kind} is already in the world")
        if internals(entity) is NEVER_ADDED:
            set_internals(entity, EntityState())
        self._last_id += 1
        entity.id, entity.alive = self._last_id, True
        self.entities[entity.id] = self.render_table.changed[entity.id] = entity
        self.physics.add(entity)
        self.manipulator.pieces.track(entity)
        state = internals(entity)
        state.on_change = self._note_change
        if isinstance(state, Material):
            self.materials[entity.id] = state
            state.added(self)

    def remove(self, entity: Entity) -> None:
        if not entity.alive:
            return
        if material := self.materials.pop(entity.id, None):
            material.removing(self)
        entity.alive = False
        del self.entities[entity.id]
        self.physics.remove(entity)
        self.bodies_removed += entity.body is not None
        self.render_table.forget(entity)
        self.manipulator.pieces.track(entity)
        internals(entity).on_change = None

    def step(
        self, solid: list[Shield], substeps: int, top_speed: float
    ) -> tuple[list[Hit], list[Bounce]]:
        """Let hands act, run a tick of physics in at least `substeps`, and update the materials."""
        manipulator, needed = self.manipulator, bool(self.manipulator.pieces or self.materials)
        if needed or manipulator.traces:  # when the last piece goes, the traces are released
            manipulator.follow(self.input.touches if needed else (), solid if needed else ())
            substeps = manipulator.act(substeps, top_speed, self._prepare_pieces)
        result = self.physics.step([*map(internals, solid)], substeps, top_speed)
        for material in self.materials.values():
            material.after_physics(self)
        return result

    def _prepare_pieces(self) -> None:
        if self.physics.walled:
            self.manipulator.pieces.clamp_to_table(complex(*self.size))
        for material in self.materials.values():
            material.before_physics(self)

    def _note_change(self, entity: Entity, affects_manipulation: bool) -> None:
        if affects_manipulation:
            self.manipulator.pieces.track(entity)
        else:
            self.render_table.changed[entity.id] = entity
