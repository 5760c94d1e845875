"""Parsing and validating TOML settings, with error messages that say how to fix a mistake."""

import difflib
import json
import re
import tomllib
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar, get_args, get_origin

from pydantic import BaseModel, ConfigDict, ValidationError, ValidationInfo, field_validator
from pydantic.fields import FieldInfo

from shieldwall._base.errors import UserError, printable
from shieldwall._base.text import over_limit, read_text

_MAX_BYTES = 1_000_000
_BOUNDS = {"ge": "at least", "gt": "more than", "le": "at most", "lt": "less than"}
_KINDS = {"int": "a whole number", "float": "a number", "finite": "a number", "string": "in quotes"}
# Common mistakes in a line of TOML, each with its remedy. The first match is reported.
_COMMON_MISTAKES = (
    (r"[“”‘’„]", 'use straight quotes, "like this"'),  # noqa: RUF001
    (r"[\u00a0\u200b\ufeff]", "it holds an invisible character, so type it anew"),
    (r'=\s*"[^"]*\\', "put a path with backslashes in 'single quotes'"),
    (r"=\s*-?\d+,\d+\s*(#|$)", "write a decimal point, and no comma"),
    (r"=\s*(?i:true|false|yes|no|on|off)\s*(#|$)", "write true or false, in small letters"),
    (r"=\s*-?\.\d", "put a 0 before the decimal point"),
    (r"=\s*-?[\d.]+\s*[a-zA-Z%°]+\s*(#|$)", "write the number without its unit"),
    (r"=\s*[a-zA-Z/~]", 'put text in "quotes"'),
    (r"^\s*(;|//)", "begin a comment with #"),
    (r"^[^=\[]*$", "write key = value, or begin a comment with #"),
)


class Settings(BaseModel):
    """A table of the config file. Unknown keys are mistakes."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @field_validator("*", mode="before")
    @classmethod
    def _reject_bool_as_number(cls, value: object, info: ValidationInfo) -> object:
        if isinstance(value, bool):
            kinds = set(_union_members(cls.model_fields[str(info.field_name)].annotation))
            if kinds & {int, float} and bool not in kinds:
                raise ValueError("it must be a number")
        return value


S = TypeVar("S", bound=BaseModel)


def read_toml(path: Path) -> dict[str, Any]:
    return parse_toml(read_text(path, _MAX_BYTES), path)


def parse_toml(text: str, path: Path | str) -> dict[str, Any]:
    if len(text) > _MAX_BYTES:
        raise over_limit(path, _MAX_BYTES)
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise UserError(f"{path} is nested too deeply to be a config") from None
    except tomllib.TOMLDecodeError as error:
        reason = str(error)
    lines = text.split("\n")
    place = re.search(r"at line (\d+)", reason)
    number = int(place[1]) if place else len(text.rstrip().split("\n"))
    line = lines[number - 1].strip(" \t")
    remedy = next((remedy for regex, remedy in _COMMON_MISTAKES if re.search(regex, line)), None)
    if reason.startswith(("Cannot overwrite", "Cannot declare")):
        remedy = "it appears twice, so remove one"
    remedy = remedy or reason.partition(" (at ")[0].lower()
    raise UserError(f"{path}, line {number}, is not valid TOML: {line[:60]!r}; {remedy}")


def check_settings(model: type[S], values: Mapping[str, Any], where: str) -> S:
    """Validate `values`. The `UserError` names the mistake and the closest valid key or value."""
    try:
        return model.model_validate(values)
    except ValidationError as failure:
        error = failure.errors()[0]
    table: type[BaseModel] = model
    field, keys, value = None, [], values
    for part in map(str, error["loc"]):
        if not isinstance(value, Mapping) or part not in value:
            break  # the rest is a place in a list, or a branch of a union
        table = (field and inner_table(field)) or table
        field, value = table.model_fields.get(part), value[part]
        keys.append(part)
    key = printable(".".join(keys))
    if error["type"] == "extra_forbidden":
        raise UserError(f"{where}: unknown key {key}; {_advice_for_key(keys[-1], table, model)}")
    if error["type"] == "missing" and isinstance(value, Mapping):
        raise UserError(f"{where}: {'.'.join(map(str, error['loc']))} is missing; add it")
    remedy = _advice_for_value(error, field, key, value)
    raise UserError(f"{where}: {key} = {_shown(value)}: {remedy}" if key else f"{where}: {remedy}")


def suggest(word: str, choices: Collection[str]) -> str:
    """Return the advice for a mistyped word: the closest choice, or else all the choices."""
    if near := closest_match(word, choices):
        return f"did you mean {near}?"
    return f"choose from {', '.join(choices)}" if choices else "remove it"


def closest_match(word: str, choices: Collection[str], cutoff: float = 0.5) -> str | None:
    """Return the choice most like `word`, or None if no similarity (0 to 1) reaches `cutoff`."""
    return next(iter(difflib.get_close_matches(word.lower(), list(choices), 1, cutoff)), None)


def inner_table(field: FieldInfo) -> type[BaseModel] | None:
    """Return the field's model if the field is a nested table, or else None."""
    kind = field.annotation
    return kind if isinstance(kind, type) and issubclass(kind, BaseModel) else None


def choices_of(field: FieldInfo) -> list[object]:
    """Return the allowed values of a `Literal` setting, or an empty list for any other."""
    literals = (kind for kind in _union_members(field.annotation) if get_origin(kind) is Literal)
    return [choice for literal in literals for choice in get_args(literal)]


def _union_members(annotation: Any) -> Iterator[Any]:
    """Yield the member types of a union, or else the type itself."""
    origin = get_origin(annotation)
    if origin is Annotated:
        yield from _union_members(get_args(annotation)[0])
    elif getattr(origin, "__name__", "") in ("Union", "UnionType"):
        for branch in get_args(annotation):
            yield from _union_members(branch)
    else:
        yield annotation


def _shown(value: object) -> str:
    return json.dumps(value, default=str, ensure_ascii=False)[:80]


def _advice_for_key(word: str, table: type[BaseModel], root: type[BaseModel]) -> str:
    table_of = {
        key: name
        for name, field in root.model_fields.items()
        if (inner := inner_table(field)) and inner is not table
        for key in inner.model_fields
    }
    if not closest_match(word, table.model_fields, 0.75) and (
        near := closest_match(word, table_of, 0.8)
    ):
        return f"did you mean {near}, under [{table_of[near]}]?"
    return suggest(word, table.model_fields)


def _advice_for_value(
    error: Mapping[str, Any], field: FieldInfo | None, key: str, value: Any
) -> str:
    kind, limits = error["type"], error.get("ctx", {})
    if field and (choices := choices_of(field)):
        numbers = [choice for choice in choices if isinstance(choice, int | float)]
        words = {str(choice): _shown(choice) for choice in choices}
        near = words.get(closest_match(str(value), words) or "")
        if numbers and isinstance(value, int | float):
            near = _shown(min(numbers, key=lambda number: abs(number - value)))
        every = f"choose from {', '.join(words.values())}"
        if near and isinstance(value, str) and near == value:
            return "write it without quotes"
        return f"did you mean {near}? Or {every}" if near else every
    for bound, phrase in _BOUNDS.items():
        if bound in limits:
            return f"it must be {phrase} {limits[bound]:g}"
    if field and field.examples and isinstance(field.examples[0], list | str):
        return f"write it like {_shown(field.examples[0])}"
    if kind.startswith("bool"):
        return f"{suggest(str(value), ('true', 'false'))} (without quotes)"
    if kind in ("model_type", "dict_type"):
        return f"it must be a table, with its keys under the line [{key}]"
    if kind.endswith(("_type", "_parsing", "_float", "_number")) and kind.split("_")[0] in _KINDS:
        return f"it must be {_KINDS[kind.split('_')[0]]}"
    message = str(limits.get("error", error["msg"]))
    return message[:1].lower() + message[1:]
