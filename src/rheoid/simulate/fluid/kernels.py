"""A model's compiled kernels, derived once and then loaded from the cache."""

import importlib.util
import sys
import tempfile
import threading
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba

from rheoid.errors import InputError
from rheoid.models import FluidModel
from rheoid.simulate.cache import FOLDER, OPTIONS, digest
from rheoid.simulate.fluid.block import BLOCK

_SIGNATURE = numba.void(numba.types.CPointer(numba.from_dtype(BLOCK)))
_LOCK = threading.Lock()


def kernel_addresses(model: FluidModel) -> dict[str, int]:
    with _LOCK:
        return _addresses(model)


@cache
def _addresses(model: FluidModel) -> dict[str, int]:
    name = "rheoid_kernel_" + digest(repr((list(model.parameters), model.equation)).encode())
    path = FOLDER / f"{name}.py"
    try:
        if not path.exists():
            _write(path, model)
        module = sys.modules.get(name) or _compile(name, path)
    except (NotImplementedError, numba.core.errors.NumbaError) as error:
        raise InputError(
            f"Model {model.name} cannot be compiled: {repr(error)[:200]}. Write it with "
            "arithmetic, powers, tr and SymPy's elementary functions."
        ) from None
    return {key: kernel.address for key, kernel in module.compiled.items()}


def _write(path: Path, model: FluidModel) -> None:
    from rheoid.simulate.fluid.derive import kernel_source

    source = kernel_source(model)
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", dir=FOLDER, delete=False) as file:
        file.write(source)
    # On Windows this fails while another first run is reading the same source, which will do.
    with suppress(PermissionError):
        Path(file.name).replace(path)


def _compile(name: str, path: Path) -> Any:
    spec: Any = importlib.util.spec_from_file_location(name, path)
    module: Any = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    compile_ = numba.cfunc(_SIGNATURE, cache=True, **OPTIONS)
    sys.modules[name] = module  # Numba's cache looks a function's module up by name.
    try:
        module.compiled = {k: compile_(f) for k, f in vars(module).items() if k.startswith("find_")}
    except BaseException:
        del sys.modules[name]
        raise
    return module
