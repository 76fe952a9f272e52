"""The stored, versioned shapes. Values are SI, and intervals are central 90%."""

from rheoid.results.identification import (
    Band,
    Identification,
    Ranked,
    Test,
    TestFit,
    Verdict,
)
from rheoid.results.laos import Laos
from rheoid.results.material import Estimate, Material, Mode
from rheoid.results.next_test import Limits, NextTest, Proposal
from rheoid.results.stored import Input, Message

__all__ = [
    "Band",
    "Estimate",
    "Identification",
    "Input",
    "Laos",
    "Limits",
    "Material",
    "Message",
    "Mode",
    "NextTest",
    "Proposal",
    "Ranked",
    "Test",
    "TestFit",
    "Verdict",
]
