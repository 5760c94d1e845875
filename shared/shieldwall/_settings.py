"""Tables of settings read from TOML, and messages for mistakes in them."""

import difflib
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from shieldwall._errors import UserError
from shieldwall._text import read_text


class Settings(BaseModel):
    """A table of the config file. Unknown keys are mistakes."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


S = TypeVar("S", bound=BaseModel)


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise UserError(f"{path} is not valid TOML: {error}") from None


def check_settings(model: type[S], values: Mapping[str, Any], where: str) -> S:
    """Validate `values`; a mistake is named, with the nearest valid key or value."""
    try:
        return model.model_validate(values)
    except ValidationError as failure:
        error = failure.errors()[0]
    location = [str(part) for part in error["loc"]]
    key = ".".join(location)
    if error["type"] == "extra_forbidden":
        for part in location[:-1]:
            inner = model.model_fields[part].annotation if part in model.model_fields else None
            if isinstance(inner, type) and issubclass(inner, BaseModel):
                model = inner  # type: ignore[assignment]
        raise UserError(f"{where}: unknown key {key}; {suggest(location[-1], model.model_fields)}")
    raise UserError(f"{where}: {key} = {error['input']!r}: {error['msg'].lower()}")


def suggest(word: str, choices: Mapping[str, object] | tuple[str, ...] | list[str]) -> str:
    """The remedy for a mistyped word."""
    if near := difflib.get_close_matches(word, list(choices), 1, 0.5):
        return f"did you mean {near[0]}?"
    return f"choose from {', '.join(choices)}" if choices else "remove it"
