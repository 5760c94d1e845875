"""The sounds that a run is playing."""

import os
from dataclasses import dataclass

from shieldwall._protocol.events import MAX_SOUNDS, check_volume
from shieldwall_server._internals import HasInternals


@dataclass(eq=False)
class Playback:
    id: int
    sound: str  # a file, or the name of a built-in sound
    tick: int  # of the run, at which it began
    volume: float
    loop: bool


class Playlist:
    """The newest playbacks. It never learns when a file ends, so a replay needs no file."""

    def __init__(self) -> None:
        self.playbacks: list[Playback] = []
        self._last_id = 0

    def add(self, sound: str | os.PathLike[str], tick: int, volume: float, loop: bool) -> Playback:
        self._last_id += 1
        new = Playback(self._last_id, os.fspath(sound), tick, check_volume(volume), loop)
        if len(self.playbacks) >= MAX_SOUNDS:
            names = [each.sound for each in self.playbacks]
            once = [each for each in self.playbacks if not each.loop]
            if not once:
                raise ValueError(f"{MAX_SOUNDS} loops are playing, which is the limit; stop one")
            # The oldest of the most repeated sound goes, so that many clicks do not end a speech.
            self.playbacks.remove(max(once, key=lambda each: names.count(each.sound)))
        self.playbacks.append(new)
        return new


class Playing(HasInternals[Playback]):
    """A sound that `world.play` has started."""

    def __init__(self, playback: Playback, playlist: Playlist) -> None:
        self._internals, self._playlist = playback, playlist

    @property
    def volume(self) -> float:
        """From 0 to 1. It may be changed while the sound plays."""
        return self._internals.volume

    @volume.setter
    def volume(self, volume: float) -> None:
        self._internals.volume = check_volume(volume)

    def stop(self) -> None:
        """Stop the sound, unless it has ended already."""
        if self._internals in self._playlist.playbacks:
            self._playlist.playbacks.remove(self._internals)
