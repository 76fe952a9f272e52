"""A fluid's response to a named test."""

from rheoid.workflows.simulation.run import simulate_test

__all__ = ["simulate_test"]
