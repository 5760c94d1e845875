"""Finds the catalogues of a run: the built-in one, the apps' own, and the operator's."""

import sys
from collections.abc import Iterable
from pathlib import Path

from shieldwall._base.translation import BUILT_IN, Translator, catalogues_in
from shieldwall._config.schema import ThemeConfig
from shieldwall_server._world.app import App


def translator_for(apps: Iterable[type[App]], theme: ThemeConfig) -> Translator:
    """Read the catalogues. An app's are in `locale`, beside its file or that of a base class."""
    modules = (sys.modules.get(base.__module__) for app in apps for base in reversed(app.__mro__))
    files = (getattr(module, "__file__", None) for module in modules)
    folders = dict.fromkeys(Path(file).parent / "locale" for file in files if file)
    return Translator(catalogues_in([BUILT_IN, *folders], theme.language) + theme.own_catalogues)
