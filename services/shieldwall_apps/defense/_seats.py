"""Who plays each half: a person, the computer, or nobody yet."""

from shieldwall_server.api import Event, Touch, Vec2d, World, ticks
from ._computer import Computer
from ._pieces import Team
from ._rules import Level, Rules

# How long a half may show no sign of a person before the computer takes it.
_UNUSED_TICKS, _LEFT_TICKS = ticks(5), ticks(12)  # if it has never fired; if it has


class Seats:
    """Gives the computer a half that no person plays, for as long as no person wants it."""

    def __init__(self, world: World, teams: tuple[Team, Team], rules: Rules) -> None:
        self._world, self._teams, self._rules = world, teams, rules
        self.level: Level = rules.computer_level
        self.computer: Computer | None = None
        self.people: dict[Team, int] = {}  # the tick at which each was last seen
        self.has_fired: list[Team] = []
        self.seated_at = 0  # the tick at which the computer last took a half
        self._first_touch = 0
        self._team_of_source: dict[str, Team] = {}

    @property
    def waited(self) -> float:
        """The share of the wait for the computer that has passed since the first touch."""
        return (self._world.tick - self._first_touch) / max(ticks(self._rules.computer_seconds), 1)

    def half_at(self, at: Vec2d) -> Team:
        return self._teams[at.y >= self._world.size.y / 2]

    def team_of(self, touch: Touch) -> Team:
        """Return the team of a touch. Near the centre line, the position of its hand decides."""
        at, middle = touch.pressed_at, self._world.size.y / 2
        if touch.shield and not touch.shield.is_finger and abs(at.y - middle) < middle / 2:
            at = touch.shield.position
        return self.half_at(at)

    def team_of_keys(self, source: str) -> Team:
        """Return the team that a source last played for, or else the bottom one."""
        return self._team_of_source.get(source, self._teams[1])

    def join(self, team: Team, source: str, at: Vec2d, at_cannon: bool) -> None:
        """Seat a person. The computer yields only to one who takes a cannon."""
        if self.computer and self.computer.team is team:
            if not at_cannon:
                return
            self.dismiss_computer()
        if not self.people:
            self._first_touch = self._world.tick
        if team not in self.people:
            event = Event("joined", at, effect="ring", sound="chime", colour=team.colour, size=110)
            self._world.emit(event)
        self.people[team], self._team_of_source[source] = self._world.tick, team

    def choose_level(self, level: Level) -> None:
        self.level = level
        if self.computer:
            self.computer.level = level

    def call_computer(self) -> None:
        """Give the computer the other half, if a person is alone."""
        if len(self.people) == 1 and not self.computer:
            (person,) = self.people
            team = self._teams[person is self._teams[0]]
            self.computer = self._world.add(Computer(team, person, self.level))
            self.seated_at = self._world.tick

    def dismiss_computer(self) -> None:
        if self.computer:
            self.computer.leave()
            self.computer = None

    def renew(self) -> None:
        """Count everyone as just seen, for a rematch."""
        alone = self.computer is not None
        self.people = dict.fromkeys(self.people, self._world.tick)
        self.dismiss_computer()
        if alone:
            self.call_computer()

    def update(self) -> None:
        world = self._world
        if self.computer or not self._rules.computer:
            return
        if len(self.people) == 2:
            for team in filter(self._shows_a_person, self._teams):
                self.people[team] = world.tick
            absent, present = sorted(self.people, key=self.people.__getitem__)
            patience = _LEFT_TICKS if absent in self.has_fired else _UNUSED_TICKS
            seen = self.people[absent]
            if world.tick - seen >= patience and self.people[present] > seen:
                del self.people[absent]
        if self.waited >= 1:
            self.call_computer()

    def _shows_a_person(self, team: Team) -> bool:
        """Return whether there is a finger, or a moving hand, in a team's half."""
        world = self._world
        return any(self.half_at(touch.pressed_at) is team for touch in world.touches) or any(
            shield.velocity.length and self.half_at(shield.position) is team
            for shield in world.shields
        )
