"""A model's compiled kernels, derived once and then loaded from the cache."""

import sys
import threading
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

import numba

from rheoid.errors import InputError
from rheoid.models import FluidModel
from rheoid.simulate.cache import callback, digest, fetch, keep
from rheoid.simulate.fluid.block import BLOCK

_POINTER = numba.types.CPointer(numba.from_dtype(BLOCK))
_LOCK = threading.Lock()


def kernel_addresses(model: FluidModel) -> dict[str, int]:
    with _LOCK:
        return _addresses(model)


@cache
def _addresses(model: FluidModel) -> dict[str, int]:
    name = "rheoid_kernel_" + digest(repr((list(model.parameters), model.equation)).encode())
    try:
        module = sys.modules.get(name) or _compile(name, _source(name, model))
    except (NotImplementedError, numba.core.errors.NumbaError) as error:
        raise InputError(
            f"Model {model.name} cannot be compiled: {repr(error)[:200]}. Write it with "
            "arithmetic, powers, tr and SymPy's elementary functions."
        ) from None
    return {key: kernel.address for key, kernel in module.compiled.items()}


def _source(name: str, model: FluidModel) -> str:
    # The code that derives it lies in this folder.
    name += digest(b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.glob("*.py")))))
    if not (source := fetch(name)):
        from rheoid.simulate.fluid.derive import kernel_source

        keep(name, source := kernel_source(model).encode())
    return source.decode()


def _compile(name: str, source: str) -> Any:
    module: Any = ModuleType(name)
    exec(compile(source, name, "exec"), vars(module))
    kernels = {key: each for key, each in vars(module).items() if key.startswith("find_")}
    sys.modules[name] = module  # Numba looks a function's module up by name.
    try:
        module.compiled = {key: callback(each, _POINTER) for key, each in kernels.items()}
    except BaseException:
        del sys.modules[name]
        raise
    return module
