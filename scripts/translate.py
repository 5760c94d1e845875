"""Update the catalogues in shared/shieldwall/locale from the messages in the source.

    python scripts/translate.py
    python scripts/translate.py ENGLISH GERMAN SPANISH FRENCH JAPANESE [ENGLISH ...]

Unused messages are dropped. Messages that still lack a translation are listed.
"""

import io
import re
import sys
from pathlib import Path

from babel.messages import Catalog
from babel.messages.extract import extract
from babel.messages.pofile import write_po

from shieldwall._base.translation import BUILT_IN, placeholders, read_catalogue
from shieldwall_apps.launcher import Launcher
from shieldwall_server.api import installed_apps

ROOT = Path(__file__).parent.parent
LANGUAGES = "de", "es", "fr", "ja"
_FOLDERS = "services/shieldwall_apps", "services/shieldwall_server", "clients"
_KEYWORDS = dict.fromkeys(("translate", "translatable"))
_HEADER = """\
# Model-translated: no native speaker has checked these words. Corrections are welcome.
# To add a message, run scripts/translate.py.
msgid ""
msgstr ""
"Project-Id-Version: shieldwall\\n"
"Language: {language}\\n"
"MIME-Version: 1.0\\n"
"Content-Type: text/plain; charset=UTF-8\\n"
"Content-Transfer-Encoding: 8bit\\n"

"""


def messages() -> list[str]:
    """Return the marked strings, and the words in the built-in apps' classes."""
    found: set[str] = set()
    for path in (p for top in _FOLDERS for p in (ROOT / top).rglob("*.py")):
        if b"translat" in (source := path.read_bytes()):
            found.update(str(row[1]) for row in extract("python", io.BytesIO(source), _KEYWORDS))
    for name, app in (installed_apps() | {"launcher": Launcher}).items():
        if app.__module__.startswith("shieldwall_apps."):
            scenes = app.scenes if len(app.scenes) > 1 else ()
            found.update((app.title or name.capitalize(), app.instruction))
            found.update(scene.replace("_", " ").capitalize() for scene in scenes)
            found.update(text for control in app.controls for text in control)
    return sorted(text for text in found if re.search("[A-Za-z]{2}", text))  # not "V" or "1, 2"


def main(arguments: list[str]) -> str | None:
    """Write the catalogues. Return what is wrong, if anything."""
    width, wanted = 1 + len(LANGUAGES), messages()
    if len(arguments) % width:
        return __doc__
    given = {arguments[n]: arguments[n + 1 : n + width] for n in range(0, len(arguments), width)}
    for text, translations in given.items():
        if text not in wanted:
            return f"{text!r} is not in the source; pass it to translate() or translatable() there"
        if any(placeholders(translated) != placeholders(text) for translated in translations):
            return f"each translation of {text!r} must have its placeholders"
    missing: set[str] = set()
    for index, language in enumerate(LANGUAGES):
        path, catalogue, output = BUILT_IN / f"{language}.po", Catalog(), io.BytesIO()
        known = read_catalogue(path) | {text: words[index] for text, words in given.items()}
        missing.update(text for text in wanted if not known.get(text))
        for text in wanted:
            catalogue.add(text, known.get(text, "")).flags.discard("python-format")
        write_po(output, catalogue, width=0, omit_header=True)
        path.write_bytes(_HEADER.format(language=language).encode() + output.getvalue())
    return "\n".join(["Not translated yet:", *sorted(missing)]) if missing else None


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
