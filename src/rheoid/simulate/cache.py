"""Compiled code lives in the user's cache folder, under a name that changes with its source."""

import hashlib
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import numba
import platformdirs

from rheoid.errors import InputError

Function = TypeVar("Function", bound=Callable[..., Any])

# NaN and infinity must survive, since they are how a step fails.
OPTIONS: dict[str, Any] = {"fastmath": {"contract", "arcp", "nsz"}, "error_model": "numpy"}


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def _folder() -> Path:
    # Numba watches only the file that holds a function, not the files of those it calls.
    here = Path(__file__).parent
    called = "block", "tableaus", "step", "march", "shoot", "derive", "engine"
    sources = [Path(__file__), *(here / "fluid" / f"{name}.py" for name in called)]
    version = digest(b"".join(source.read_bytes() for source in sources))
    root = os.environ.get("RHEOID_CACHE") or platformdirs.user_cache_dir("rheoid", False)
    folder = Path(root) / version
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"{root}: cannot hold compiled code ({error.strerror}). "
            "Set RHEOID_CACHE to a folder that you can write to."
        ) from None
    return folder


FOLDER = _folder()


@contextmanager
def _our_folder() -> Iterator[None]:
    # Numba reads this setting when it decorates, so the user's own code keeps its own.
    theirs, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(FOLDER)
    try:
        yield
    finally:
        numba.config.CACHE_DIR = theirs


def entry(function: Function, exact: bool = False) -> Function:
    """Compile a function that Python calls, and that other threads may run beside.

    If `exact`, its arithmetic is done just as written.
    """
    options = OPTIONS | {"fastmath": False} if exact else OPTIONS
    with _our_folder():
        return numba.njit(cache=True, nogil=True, **options)(function)


def inner(function: Function) -> Function:
    """Compile a function that only compiled code calls. It is cached as part of its caller."""
    return numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, **OPTIONS)(function)
