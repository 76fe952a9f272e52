"""Compile the gap's inner loops without reference counts, which cost as much as their sums."""

from rheoid.simulate import cache


def inner(function: cache.Function) -> cache.Function:
    """As `cache.inner`, for a function that neither makes an array nor returns one."""
    return cache.inner(function, _nrt=False, forceinline=True)
