"""Frozen records in SI units, each with its source file and step."""

from rheoid.measurements.checks import Array
from rheoid.measurements.records import (
    ZERO_CELSIUS,
    AmplitudeSweep,
    FlowCurve,
    FrequencySweep,
    Geometry,
    Measurement,
    Note,
    Other,
    Reading,
    Source,
    Startup,
    Stretch,
    TimeSweep,
    Waveform,
)

__all__ = [
    "ZERO_CELSIUS",
    "AmplitudeSweep",
    "Array",
    "FlowCurve",
    "FrequencySweep",
    "Geometry",
    "Measurement",
    "Note",
    "Other",
    "Reading",
    "Source",
    "Startup",
    "Stretch",
    "TimeSweep",
    "Waveform",
]
