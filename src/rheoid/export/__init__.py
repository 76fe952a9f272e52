"""A material as a solver's input: one function for each solver."""

from rheoid.export.abaqus import vumat
from rheoid.export.cfd.openfoam import openfoam
from rheoid.export.cfd.rheotool import rheotool

__all__ = ["openfoam", "rheotool", "vumat"]
