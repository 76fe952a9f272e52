"""A material as a solver's input: one function for each solver."""

from rheoid.export.abaqus import vumat

__all__ = ["vumat"]
