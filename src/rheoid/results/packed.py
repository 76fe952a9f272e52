"""An array of numbers inside a JSON file."""

import base64
import math
from typing import Literal, Self

import numpy as np
from pydantic import NonNegativeInt

from rheoid.results.stored import Stored


class Packed(Stored):
    """Little-endian values in row order, as base64."""

    type: Literal["int16", "int32", "float32", "float64"]
    shape: list[NonNegativeInt]
    data: str

    @classmethod
    def of(cls, array: np.ndarray) -> Self:
        data = base64.b64encode(array.astype(array.dtype.newbyteorder("<")).tobytes()).decode()
        return cls.model_validate({"type": array.dtype.name, "shape": array.shape, "data": data})

    def unpack(self) -> np.ndarray:
        values = np.frombuffer(base64.b64decode(self.data), np.dtype(self.type).newbyteorder("<"))
        if not (values.size == math.prod(self.shape) > 0 and np.isfinite(values).all()):
            raise ValueError("an array is damaged")
        return values.reshape(self.shape)
