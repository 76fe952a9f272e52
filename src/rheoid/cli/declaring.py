"""Short ways to declare arguments and options."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

from typer import Argument, Option


def files(text: str, metavar: str = "FILE...") -> Any:
    """Wildcards are left to the workflows, which expand them for Python too."""
    return Argument(metavar=metavar, help=f"{text} Wildcards work in any shell.")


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
