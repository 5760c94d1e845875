"""Finds the catalogues of a run: the built-in one, the apps' own, and the operator's."""

import logging
from collections.abc import Iterable
from pathlib import Path

from shieldwall._base.errors import UserError
from shieldwall._base.translation import BUILT_IN, SOURCE_LANGUAGE, Translator, catalogues_in
from shieldwall._config.schema import ThemeConfig
from shieldwall_server._assets.files import app_folders
from shieldwall_server._world.app import App

log = logging.getLogger("shieldwall")


def translator_for(apps: Iterable[type[App]], theme: ThemeConfig) -> Translator:
    return Translator(_catalogues(apps, theme))


def launcher_translator(apps: Iterable[type[App]], theme: ThemeConfig) -> Translator:
    """Return the words of all the apps. A faulty catalogue must not stop the launcher."""
    try:
        return translator_for(apps, theme)
    except UserError as error:
        log.warning("%s", error)
        return Translator(catalogues_in([BUILT_IN], theme.language))


def check_language(app: type[App], theme: ThemeConfig) -> None:
    """Raise a `UserError` if a catalogue is faulty, or the config's language has none."""
    catalogues = _catalogues([app], theme)
    Translator([Path(theme.catalogue), *catalogues] if theme.catalogue else catalogues)
    if not catalogues and theme.language.partition("_")[0] != SOURCE_LANGUAGE:
        known = ", ".join([SOURCE_LANGUAGE, *sorted(path.stem for path in BUILT_IN.glob("*.po"))])
        raise UserError(
            f'config: theme.language = "{theme.language}" has no catalogue; '
            f"choose from {known}, or set theme.catalogue"
        )


def _catalogues(apps: Iterable[type[App]], theme: ThemeConfig) -> list[Path]:
    """An app's catalogues are in `locale`, beside its file or that of a base class."""
    folders = [folder / "locale" for app in apps for folder in reversed(app_folders(app))]
    return catalogues_in([BUILT_IN, *folders], theme.language) + theme.own_catalogues
