"""A designed test as a table."""

import numpy as np

from rheoid.measurements import Array
from rheoid.results.design import Design
from rheoid.signals.maps.design import wave


def waveform(test: Design) -> dict[str, Array]:
    """The columns to load into the instrument, from the test's first instant to its last."""
    time = np.arange(round(test.duration * test.sampling_rate) + 1) / test.sampling_rate
    values = test.amplitude * wave(test.tones, test.phases, test.fundamental * time)
    header = {"stress": "stress [Pa]", "strain": "strain [-]", None: "input [-]"}[test.control]
    return {"time [s]": time, header: values}
