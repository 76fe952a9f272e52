"""What an oscillatory record holds, found with no model of the material."""

from rheoid.signals.waveform.harmonics import Harmonics
from rheoid.signals.waveform.oscillation import Oscillation, find_oscillation, is_stepped

__all__ = ["Harmonics", "Oscillation", "find_oscillation", "is_stepped"]
