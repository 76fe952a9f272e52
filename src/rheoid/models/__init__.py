"""Equations, parameter ranges and citations."""

from rheoid.models.catalogue import BUILT_IN, find_model, load_models
from rheoid.models.definition import A, Equation, FluidModel, I, Parameter, fluid_model, tr
from rheoid.models.fluid import Fluid
from rheoid.models.glass import PAPER_RANGES, Glass

__all__ = [
    "BUILT_IN",
    "PAPER_RANGES",
    "A",
    "Equation",
    "Fluid",
    "FluidModel",
    "Glass",
    "I",
    "Parameter",
    "find_model",
    "fluid_model",
    "load_models",
    "tr",
]
