"""Notices a configured size or polarity that the fingers in the picture do not have."""

from shieldwall._config.schema import TrackerConfig
from shieldwall_sensor._vision.detection.fingertip_model import FingertipModel
from shieldwall_sensor._vision.detection.survey import Vote


class SettingsCheck:
    """Finds both by voting, as if neither were configured. It changes nothing."""

    def __init__(self, config: TrackerConfig, used: FingertipModel) -> None:
        self._config, self._used = config, used
        self._found = FingertipModel(TrackerConfig(), used.pixel, False, None, 0)

    @property
    def is_done(self) -> bool:
        return self._found.is_sure

    def poll(self, votes: list[Vote]) -> None:
        self._found.poll(votes)

    def advice(self) -> str | None:
        """Return what the fingers are like and which key says otherwise, to follow a name."""
        found, used, config = self._found, self._used, self._config
        if not found.is_sure:
            return None
        if found.sign not in used.signs:
            seen = "brighter" if found.sign > 0 else "darker"
            fault = f'{seen} than the table, but tracker.polarity is "{config.polarity}"'
        elif config.fingertip_mm and not used.fits(found.radius):
            width = 2 * found.radius * used.pixel
            fault = f"{width:.0f} mm wide, but tracker.fingertip_mm is {config.fingertip_mm:g}"
        else:
            return None
        return f"shows fingertips that are {fault}; change or remove that key"
