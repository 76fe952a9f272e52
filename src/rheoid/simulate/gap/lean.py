"""Compile the gap's inner loops without reference counts, which cost as much as their sums."""

import numba

from rheoid.simulate.cache import OPTIONS, Function


def inner(function: Function) -> Function:
    """As `cache.inner`, for a function that neither makes an array nor returns one."""
    wrappers = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return numba.njit(_nrt=False, forceinline=True, **wrappers, **OPTIONS)(function)
