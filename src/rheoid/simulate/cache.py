"""Compiled code lives in the user's cache folder, under a name that changes with its source."""

import hashlib
import inspect
import os
import pickle
import sys
import uuid
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import numba
import numpy as np
import platformdirs
from numba.core.caching import NullCache
from numba.core.ccallback import CFunc
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps

from rheoid.errors import InputError
from rheoid.simulate.fingerprint import fingerprint
from rheoid.simulate.linking import for_linking

Function = TypeVar("Function", bound=Callable[..., Any])

# NaN and infinity must survive, since they are how a step fails.
OPTIONS: dict[str, Any] = {"fastmath": {"contract", "arcp", "nsz"}, "error_model": "numpy"}


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def _folder() -> Path:
    tools = f"{sys.implementation.cache_tag} {numba.__version__} {np.__version__}"
    version = digest(tools.encode() + Path(__file__).read_bytes())
    root = os.environ.get("RHEOID_CACHE") or platformdirs.user_cache_dir("rheoid", False)
    folder = Path(root).absolute() / version
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"{root}: cannot hold compiled code ({error.strerror}). "
            "Set RHEOID_CACHE to a folder that you can write to."
        ) from None
    return folder


FOLDER = _folder()


def fetch(name: str) -> bytes | None:
    """What was kept under a name, unless it is missing or damaged."""
    with suppress(OSError):
        check, _, content = (FOLDER / name).read_bytes().partition(b"\n")
        if check == digest(content).encode():
            return content
    return None


def keep(name: str, content: bytes) -> None:
    """Failing to, as on a full disk or while Windows has the file open, only costs time."""
    draft = FOLDER / f"{uuid.uuid4().hex}.part"
    with suppress(OSError):
        try:
            draft.write_bytes(digest(content).encode() + b"\n" + content)
            draft.replace(FOLDER / name)
        finally:
            draft.unlink(missing_ok=True)


class _Cache(NullCache):
    """One file for each compiled function, named after all that it depends on.

    Numba's own cache numbers its files in an index, so two first runs at once, or one that is
    killed, can leave an entry that points at another function's code. It also misses a change in
    any file but the function's own.
    """

    def __init__(self, function: Callable[..., Any], source: bytes = b"") -> None:
        self._function, self._source = function, source

    def _name(self, signature: Any, generator: Any) -> str:
        target = repr((signature, generator.magic_tuple())).encode()
        return digest(self._source + fingerprint(self._function) + target)

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        content = fetch(self._name(signature, context.codegen()))
        return CompileResult._rebuild(context, *pickle.loads(content)) if content else None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if not compiled.library.has_dynamic_globals:  # addresses hold in this process alone
            keep(self._name(signature, compiled.codegen), dumps(compiled._reduce()))


def entry(function: Function, exact: bool = False) -> Function:
    """Compile a function that Python calls, and that other threads may run beside.

    If `exact`, its arithmetic is done just as written.
    """
    # Closures of one function may be loaded side by side, so their symbols must differ.
    if held := [cell.cell_contents for cell in function.__closure__ or ()]:
        function.__qualname__ += digest(dumps(held))
    options = OPTIONS | {"fastmath": False} if exact else OPTIONS
    compiled = numba.njit(nogil=True, **options)(function)
    compiled._cache = _Cache(compiled, Path(inspect.getfile(function)).read_bytes())
    return compiled


def callback(function: Callable[..., None], argument: Any) -> Any:
    """Compile a function of one argument for compiled code to call at its `address`."""
    compiled: Any = CFunc(function, ((argument,), numba.void), locals={}, options=dict(OPTIONS))
    compiled._cache = _Cache(function)
    compiled.compile()
    return compiled


def inner(function: Function, **options: Any) -> Function:
    """Compile a function that only compiled code calls. It is cached as part of its caller."""
    return for_linking(function, **OPTIONS, **options)
