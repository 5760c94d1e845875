"""Translations from gettext catalogues (.po files), which are read as they are, not compiled."""

import io
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from string import Formatter

from shieldwall._base.errors import UserError
from shieldwall._base.text import read_text

SOURCE_LANGUAGE = "en"
BUILT_IN = Path(__file__).parent.parent / "locale"
_MAX_BYTES = 5_000_000


def translatable(text: str) -> str:
    """Return the text unchanged. It marks a constant for extraction into catalogues."""
    return text


class Translator:
    """The messages of one language. A later catalogue wins over an earlier one."""

    def __init__(self, catalogues: Iterable[Path] = ()) -> None:
        self._messages: dict[str, str] = {}
        for path in catalogues:
            self._messages |= read_catalogue(path)

    def translate(self, text: str, /, **values: object) -> str:
        """Return the translation, or else the text, with `values` put into its {placeholders}."""
        translated = self._messages.get(text, text)
        return translated.format(**values) if values else translated


def catalogues_in(folders: Iterable[Path], language: str) -> list[Path]:
    """Return the folders' catalogues for a language; for pt_BR, those of pt come first."""
    return [
        path
        for folder in folders
        for name in dict.fromkeys((language.partition("_")[0], language))
        for pattern in (f"{name}.po", f"{name}/LC_MESSAGES/*.po")
        for path in sorted(folder.glob(pattern))
    ]


def placeholders(text: str) -> set[str]:
    """Return each {placeholder} of a message, with its format. Unpaired braces count as one."""
    try:
        fields = list(Formatter().parse(text))
    except ValueError:
        return {"{"}
    return {
        "{" + name + (f"!{conversion}" if conversion else "") + (f":{spec}" if spec else "") + "}"
        for _, name, spec, conversion in fields
        if name is not None
    }


def read_catalogue(path: Path) -> dict[str, str]:
    """Return a catalogue's translations, without those that are empty or marked as fuzzy."""
    return _parse(read_text(path, _MAX_BYTES), path)


@lru_cache(32)
def _parse(source: str, path: Path) -> dict[str, str]:
    from babel.messages.pofile import PoFileError, read_po  # only a translated table loads it

    try:
        catalogue = read_po(io.StringIO(source), abort_invalid=True)
    except (PoFileError, ValueError) as error:
        raise UserError(f"{path} is not a gettext catalogue: {error}") from None
    messages = {}
    for message in catalogue:
        text, translated = message.id, message.string
        if text and translated and isinstance(text, str) and not message.fuzzy:
            if placeholders(str(translated)) != (wanted := placeholders(text)):
                raise UserError(
                    f"{path}, line {message.lineno}: the translation of {text!r} must have "
                    f"the same placeholders: {', '.join(sorted(wanted)) or 'none'}"
                )
            messages[text] = str(translated)
    return messages
