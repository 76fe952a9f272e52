"""Turn test data into a constitutive model that you can trust.

    result = rheoid.identify(rheoid.demo("fluid"))  # or monitor, fit_solid, blow, laos...
    print(result)  # the summary; result.to_frame() is its main table
    rheoid.show(result)  # the whole report
    rheoid.save(result, "out")  # and later, rheoid.load("out")

Names load when they are first used, since the libraries behind them are slow to import.
"""

import ast
from importlib import import_module
from pathlib import Path
from typing import Any

_HOMES = {
    name.name: line.module
    for line in ast.parse(Path(__file__).with_name("__init__.pyi").read_bytes()).body
    if isinstance(line, ast.ImportFrom)
    for name in line.names
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("rheoid")
    if name not in _HOMES:
        raise AttributeError(f"module 'rheoid' has no attribute '{name}'")
    if _HOMES[name] == __name__:
        return import_module(f"{__name__}.{name}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
