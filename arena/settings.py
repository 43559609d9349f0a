"""The base of everything that users write in TOML: situations, ladders and recipes."""

import re
import tomllib
import unicodedata
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator

from .errors import UserError, suggest

MAX_FILE_BYTES = 1_000_000


def plain(name: str) -> str:
    """A key or keyword as we spell it, whatever its case, padding, width or separators."""
    return "_".join(unicodedata.normalize("NFKC", name).lower().replace("-", " ").split())


# Marks a field whose value is one of our own words.
KEYWORD = BeforeValidator(lambda word: plain(word) if isinstance(word, str) else word)


class Settings(BaseModel):
    """Frozen, validated settings, in which an unknown key is an error."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, str_strip_whitespace=True
    )

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if not isinstance(given, Mapping):
            return given
        values: dict[str, Any] = {}
        for key, value in given.items():
            name = plain(str(key))
            if name not in cls.model_fields:
                raise ValueError(cls.explain_unknown(name))
            if name in values:
                raise ValueError(f"'{name}' is given twice. Keep one.")
            if isinstance(value, bool) and cls.model_fields[name].annotation in (int, float):
                raise ValueError(f"'{name}' must be a number, not {str(value).lower()}.")
            values[name] = value
        return values

    @classmethod
    def explain_unknown(cls, key: str) -> str:
        return f"unknown key '{key}'. {suggest(key, cls.model_fields)}"

    @classmethod
    def parse(cls, values: Mapping[str, Any], source: str) -> Self:
        """Validate `values`. A fault is reported with `source` and its place there."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            fault = error.errors()[0]
            place = "".join(
                f" {part + 1}" if isinstance(part, int) else f", {part}" for part in fault["loc"]
            )
            reason = fault["msg"].removeprefix("Value error, ")
            if fault["type"] == "missing":
                reason = "this is missing. Add it."
            elif fault["type"] == "model_type":
                reason = f"this must be a table of keys, not {fault['input']!r}."
            elif fault["type"] == "tuple_type":
                reason = "this must be a list. In a list of tables, each has a [[double]] heading."
            elif fault["type"] not in ("value_error", "too_long", "too_short"):
                reason += f", not {fault['input']!r}."
            raise UserError(f"{source}{place}: {reason}") from None


def read_toml(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise UserError(f"{path} is over the limit of {MAX_FILE_BYTES:,} bytes.")
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path} is not valid TOML: {error}.{_quote(text, str(error))}") from None


def _quote(text: str, complaint: str) -> str:
    """The line that a complaint is about, and the odd character that it may point at."""
    place = re.search(r"line (\d+), column (\d+)", complaint)
    if place is None:
        return ""
    line = text.split("\n")[int(place[1]) - 1]
    found = line[int(place[2]) - 1 :][:1]
    if not found.isascii():
        hint = f"Outside quotes, {unicodedata.name(found, repr(found))} needs its plain form."
    elif complaint.startswith("Invalid value"):
        hint = 'Text and sizes such as "5M" go in straight quotes; true and false are lower case.'
    elif complaint.startswith(("Unescaped", "Invalid hex")):
        hint = "Write a path with / or put it in 'single quotes'."
    else:
        hint = 'Write a number like 0.5 or 5_000_000, and a size like "5M".' * ("=" in line)
    return f"\n  {line[:200].strip()}\n{hint}".rstrip()
