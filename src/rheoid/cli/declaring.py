"""Short ways to declare arguments and options."""

import functools
import glob
import inspect
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from typer import Argument, Option

from rheoid.errors import InputError


def expanded(paths: list[Path] | None) -> list[Path]:
    """Wildcards and ~, for the shells that leave them to the program, as Windows's do."""
    found = []
    for path in paths or ():
        if not path.exists():
            path = Path(os.path.expanduser(path))  # noqa: PTH111  (Path's own fails on ~$book.xlsx)
        if path.exists() or not set("*?") & set(str(path)):
            found.append(path)
            continue
        # A bracket is more often part of a name, as in "gel [2]", than of a pattern.
        matches = map(Path, sorted(glob.glob(str(path).replace("[", "[[]"))))  # noqa: PTH207
        if not (kept := [each for each in matches if not each.name.startswith("~$")]):
            raise InputError(f"{path}: matches no file. Check the path.")
        found += kept
    return found


def files(text: str, metavar: str = "FILE...") -> Any:
    return Argument(metavar=metavar, help=text, callback=expanded)


def word(choices: str, text: str, **more: Any) -> Any:
    """An option in any letter case. The workflow checks it, as it does for Python."""
    return Option(metavar=choices, help=text, parser=str.lower, **more)


def option(metavar: str, text: str, *names: str, panel: str | None = None) -> Any:
    return Option(*names, metavar=metavar, help=text, rich_help_panel=panel)


def flag(name: str, text: str, panel: str | None = None) -> Any:
    return Option(name, help=text, rich_help_panel=panel)


def takes(group: Callable[..., Any]) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command the options of `group`, and its result as the argument of the same name."""
    theirs = inspect.signature(group).parameters

    def extended(command: Callable[..., None]) -> Callable[..., None]:
        @functools.wraps(command)
        def run(**given: Any) -> None:
            gathered = group(**{name: given.pop(name) for name in theirs})
            command(**given, **{group.__name__: gathered})

        own = [p for n, p in inspect.signature(command).parameters.items() if n != group.__name__]
        every = [each.replace(kind=each.KEYWORD_ONLY) for each in (*own, *theirs.values())]
        run.__signature__ = inspect.Signature(every)  # type: ignore[attr-defined]
        run.__annotations__ = {each.name: each.annotation for each in every}
        return run

    return extended
