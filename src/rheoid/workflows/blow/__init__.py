"""Simulate stretch blow moulding from a case."""

from rheoid.workflows.blow.cases import load_case, varied
from rheoid.workflows.blow.process import process_of

__all__ = ["load_case", "process_of", "varied"]
