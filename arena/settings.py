"""The base of everything that users write in TOML: situations, ladders and recipes."""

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
            name = plain(key)
            if name not in cls.model_fields:
                raise ValueError(cls.explain_unknown(name))
            if name in values:
                raise ValueError(f"'{name}' is given twice. Keep one.")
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
            if fault["type"] not in ("value_error", "missing", "too_long"):
                reason += f", not {fault['input']!r}."
            raise UserError(f"{source}{place}: {reason}") from None


def read_toml(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise UserError(f"{path} is over the limit of {MAX_FILE_BYTES:,} bytes.")
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise UserError(f"{path} is not valid TOML: {error}.") from None
