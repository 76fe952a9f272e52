"""A case from its TOML file or a mapping, and variations of it."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeAlias

from pydantic import ValidationError

from rheoid.errors import InputError
from rheoid.results.case import Case
from rheoid.workflows.blow.tables import COLUMNS

CaseSource: TypeAlias = Case | Mapping[str, Any] | str | Path


def load_case(source: CaseSource) -> Case:
    """Paths in a file are relative to that file, and in a mapping to the working folder."""
    if isinstance(source, Case):
        return source
    if isinstance(source, Mapping):
        return _checked(source, "The case")
    path = Path(source)
    try:
        case = _checked(tomllib.loads(path.read_text(encoding="utf-8-sig")), str(path))
    except (OSError, UnicodeError) as error:
        raise InputError(f"{path}: cannot be read ({error}). Check the path.") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: not valid TOML ({error}). Correct it.") from None
    return varied(case, {key: path.parent / name for key, name in files_of(case).items()})


def files_of(case: Case) -> dict[str, Path]:
    """The files that a case names, by their dotted keys."""
    found = {}
    for key in "material", *COLUMNS:
        value: Any = case
        for part in key.split("."):
            value = getattr(value, part, None)
        if isinstance(value, str) and (key, value.lower()) != ("material", "pet"):
            found[key] = Path(value)
    return found


def varied(case: Case, settings: Mapping[str, Any]) -> Case:
    """The case with other values at some dotted keys. None takes a key out."""
    data = case.model_dump(exclude_none=True)
    for key, value in settings.items():
        *parents, last = key.split(".")
        table = data
        for parent in parents:
            table = table.setdefault(parent, {})
            if not isinstance(table, dict):
                raise InputError(f"{key}: {parent} is a value, and has no keys. Correct the name.")
        table[last] = plain(value)
    return _checked(data, "The case")


def plain(value: Any) -> Any:
    """Paths and NumPy's types as those of TOML."""
    if isinstance(value, Mapping):
        return {key: plain(each) for key, each in value.items()}
    if isinstance(value, Path):
        return str(value)
    return value.tolist() if hasattr(value, "tolist") else value


def _checked(data: Mapping[str, Any], name: str) -> Case:
    try:
        return Case.model_validate(plain(data))
    except ValidationError as error:
        faults: dict[str, str] = {}
        for fault in error.errors():
            key = ".".join(map(str, fault["loc"]))
            # Each form that a table may take adds its own complaint.
            table = next((each for each in COLUMNS if key.startswith(f"{each}.")), None)
            if table:
                forms = "a number, " * table.endswith("_C") + "a CSV file's path or rows of numbers"
                faults[table] = f"should be {forms}"
            elif fault["type"] == "extra_forbidden":
                faults[key] = "no such key"
            else:
                faults[key] = fault["msg"].removeprefix("Value error, ")
        listed = "; ".join(f"{key}: {cause}" for key, cause in list(faults.items())[:4])
        raise InputError(f"{name}: {listed}. Correct it; a key's name gives its unit.") from None
