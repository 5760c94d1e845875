"""Writes the commented config file, and changes values in a user's own file."""

import inspect
import re
import textwrap
from collections.abc import Iterator, Mapping
from typing import Any

import tomlkit
from pydantic import BaseModel
from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python

from shieldwall._config.schema import Config
from shieldwall._config.settings import choices_of, inner_table

Changes = Mapping[str, Mapping[str, object]]  # by table, then by key

_HEADER = """\
# Shieldwall's settings. Each is shown with its default, or an example if it has none.
# To change one, remove the # before it. Then start the table again.

version = 1
"""


def commented_config() -> str:
    from shieldwall_server._facade import installed_apps

    tables = [*_tables(Config)]
    for name, app in installed_apps().items():
        if app.Rules.model_fields:
            path = f"apps.{tomlkit.key(name).as_string()}"
            tables += [(path, app.Rules), *_tables(app.Rules, f"{path}.")]
    return "\n".join([_HEADER, *(_table_text(name, model) for name, model in tables)])


def with_changes(text: str, changes: Changes) -> str:
    """Return TOML text with these values set, and every other line unchanged.

    A key that is only there as a comment replaces that comment.
    """
    for table, values in changes.items():
        for key, value in values.items():
            if key not in _open_table(tomlkit.parse(text), table):
                line = (
                    rf"^(\[{re.escape(table)}\].*\n(?:(?!\s*\[).*\n|\n)*?)# ?{re.escape(key)} = .*$"
                )
                if found := re.search(line, text, re.MULTILINE):
                    text = f"{text[: found.end(1)]}{key} = 0{text[found.end() :]}"
            document = tomlkit.parse(text)
            _open_table(document, table)[key] = value
            text = tomlkit.dumps(document)
    return text


def toml_value(value: object) -> str:
    holder = tomlkit.array()  # inside an array, tomlkit writes a table on one line
    holder.append(to_jsonable_python(value, exclude_none=True))
    return holder.as_string()[1:-1]


def _open_table(document: Any, name: str) -> Any:
    """Return a table of the document, and create it if it is missing."""
    for part in name.split(".", 1):
        if part not in document:
            document[part] = tomlkit.table()
        document = document[part]
    return document


def _tables(model: type[BaseModel], prefix: str = "") -> Iterator[tuple[str, type[BaseModel]]]:
    for name, field in model.model_fields.items():
        if inner := inner_table(field):
            yield prefix + name, inner
            yield from _tables(inner, f"{prefix}{name}.")


def _table_text(name: str, model: type[BaseModel]) -> str:
    lines = [f"[{name}]", *_comment(inspect.cleandoc(model.__doc__ or ""))]
    for key, field in model.model_fields.items():
        if inner_table(field):
            continue
        value, notes = field.get_default(call_default_factory=True), [field.description or ""]
        if len(choices := choices_of(field)) > 1:
            notes.append(f"One of {', '.join(map(toml_value, choices))}.")
        if value is None or field.is_required():
            value = _example(field)
        elif field.examples:
            notes.append(f"For example {toml_value(field.examples[0])}.")
        lines += ["", *_comment(" ".join(notes)), f"# {key} = {toml_value(value)}"]
    return "\n".join(lines) + "\n"


def _example(field: FieldInfo) -> object:
    bounds = (getattr(rule, name, None) for name in ("ge", "le") for rule in field.metadata)
    return next(iter(field.examples or choices_of(field) or filter(None, bounds)), 1)


def _comment(words: str) -> list[str]:
    return textwrap.wrap(words, 98, initial_indent="## ", subsequent_indent="## ")
