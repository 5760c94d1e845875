"""Keeps an entity's old look on screen until its new one has been fetched."""

from dataclasses import replace

from shieldwall._protocol.looks import Look
from shieldwall._protocol.snapshot import Snapshot

_MAX_AWAITED = 16  # looks of one entity, which may change again before the last has come


class LookFallback:
    def __init__(self) -> None:
        self._last: tuple[Snapshot, dict[int, Look]] | None = None  # as it was drawn
        self._awaited: dict[int, list[int]] = {}  # look ids by entity id, the oldest first

    def apply(self, snapshot: Snapshot, looks: dict[int, Look]) -> Snapshot:
        """Give each entity whose look is not in `looks` the newest one that it had, as live."""
        if self._last and self._last[0].run != snapshot.run:
            self._last, self._awaited = None, {}
        entities, before, self._awaited = snapshot.entities, self._awaited, {}
        named = entities.looks.tolist()
        missing = set(named) - looks.keys() - {0}
        if named.count(0) > len(snapshot.live):  # the server is still loading some look's files
            missing.add(0)
        if self._last and missing:
            last, last_looks = self._last
            drawn = dict(zip(last.entities.ids.tolist(), last.entities.looks.tolist(), strict=True))
            column, live = entities.looks.copy(), dict(snapshot.live)
            for row, (number, wanted) in enumerate(zip(entities.ids.tolist(), named, strict=True)):
                if wanted not in missing or number in live or number not in drawn:
                    continue
                look = last_looks.get(drawn[number]) if drawn[number] else last.live.get(number)
                awaited: list[int] = []
                for candidate in dict.fromkeys([*before.get(number, []), wanted]):
                    if candidate in looks:
                        look, awaited = looks[candidate], []
                    else:
                        awaited.append(candidate)
                self._awaited[number] = awaited[-_MAX_AWAITED:]
                if look is not None:
                    column[row], live[number] = 0, look
            snapshot = replace(snapshot, entities=replace(entities, looks=column), live=live)
        self._last = snapshot, looks
        return snapshot
