"""The colours, font, logo and language that the operator has chosen."""

from colorsys import hls_to_rgb, rgb_to_hls
from dataclasses import dataclass

from shieldwall._config.schema import ThemeConfig, parse_colour
from shieldwall._protocol.colours import faded, mixed
from shieldwall._protocol.looks import WHITE, Colour, Image, Look


@dataclass(frozen=True)
class Theme:
    """The table `[theme]` of the config. It is hashable, so looks can be cached by it."""

    language: str
    background: Colour
    text: Colour
    accent: Colour
    teams: tuple[Colour, Colour]  # of the top side and the bottom side
    font: str | None  # the paths of their files
    logo: str | None

    def shade(self, share: float) -> Colour:
        """Return a colour between the background (0) and the text (1), in the background's hue."""
        hue, low, saturation = rgb_to_hls(*(value / 255 for value in self.background[:3]))
        high = rgb_to_hls(*(value / 255 for value in self.text[:3]))[1]
        toned = hls_to_rgb(hue, low + (high - low) * share, saturation)
        red, green, blue = (round(255 * value) for value in toned)
        return mixed((red, green, blue), mixed(self.background, self.text, share), share)

    def logo_within(self, width: float, height: float, opacity: float = 1.0) -> Look | None:
        """Return the logo as large as it fits in a box, or None if there is no logo."""
        if self.logo is None:
            return None
        return Look(Image(self.logo, width, height=height, colour=faded(WHITE, opacity)))


def theme_from(config: ThemeConfig) -> Theme:
    background, text, accent, top, bottom = map(
        parse_colour,
        (config.background, config.text, config.accent, config.top_team, config.bottom_team),
    )
    return Theme(config.language, background, text, accent, (top, bottom), config.font, config.logo)


DEFAULT_THEME = theme_from(ThemeConfig())
