"""Tables of tensile tests, to `Stretch` records and to paths for a simulation."""

from rheoid.readers.tensile.constants import constants_for, parse_constants
from rheoid.readers.tensile.recognition import is_tensile
from rheoid.readers.tensile.stretches import paths, read_stretches

__all__ = ["constants_for", "is_tensile", "parse_constants", "paths", "read_stretches"]
