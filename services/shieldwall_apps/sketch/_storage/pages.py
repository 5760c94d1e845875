"""The button for a new page, and the way back to the old one."""

from shieldwall_server.api import Event, translatable
from .._editor import Editor
from .canvas_store import CanvasStore

_TURNED = translatable("New page. Undo brings the old one back.")
_NOT_TURNED = translatable("The page cannot be archived, so it stays")


class Pages:
    """Archives the page for a visitor, and remembers the archive's name for undo."""

    def __init__(self, editor: Editor, store: CanvasStore) -> None:
        self._editor, self._store = editor, store
        self._last = ""  # the name of the archive
        self._waiting = False  # for the store

    @property
    def can_turn_back(self) -> bool:
        return bool(self._last) and not (self._waiting or len(self._editor.canvas))

    def turn(self) -> bool:
        """Begin an empty page, unless this one is empty. Return whether it will."""
        if self._waiting or not len(self._editor.canvas):
            return False
        self._waiting = True
        self._store.replace(None, self._turned)
        return True

    def turn_back(self) -> bool:
        """Open the last page again, if the new one is empty. Return whether it will."""
        if not self.can_turn_back:
            return False
        name, self._last = self._last, ""
        self._editor.notice.withdraw(_TURNED)
        self._store.open(name, lambda reply: None)
        return True

    def _turned(self, reply: dict[str, str]) -> None:
        self._waiting, self._last = False, reply.get("archive", "")
        world, notice = self._editor.world, self._editor.notice
        if self._last:
            notice.hint(_TURNED)
            size = max(world.size) / 2
            world.emit(Event("page", world.size / 2, effect="ring", sound="chime", size=size))
        else:
            notice.show(_NOT_TURNED)
