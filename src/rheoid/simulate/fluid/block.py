"""The memory that compiled code works in.

A lane is one mode in one flow. A block advances up to LANES of them with a common time step, and
every inner loop runs over lanes, so that the processor takes several at once. Holding all the
arrays in one record tells the compiler that they cannot overlap.
"""

from enum import IntEnum
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from rheoid.models.definition import MAX_PARAMETERS

LANES = 32
GROUP = 4  # lanes that the processor takes at once. A block that is part empty skips whole groups
STAGES = 8

# A state is these components of A - I: all that shear and extension disturb.
XX, YY, ZZ, XY = range(4)
# A lane's constants. Its deformation rate is GAIN times the block's.
GAIN, RELAXATION_RATE, MODULUS, PARAMETERS = range(4)
CONSTANTS = PARAMETERS + MAX_PARAMETERS

_STATE = (float, (4, LANES))
BLOCK = np.dtype(
    [
        ("constants", float, (CONSTANTS, LANES)),
        ("state", *_STATE),
        ("peak", *_STATE),  # the largest that each component has been
        ("tolerance", float, (LANES,)),
        ("error", float, (LANES,)),
        ("lingering", float, (LANES,)),  # the past errors that have not yet relaxed away
        ("status", np.int64, (LANES,)),
        # A model's kernels read `trial` and `rate`...
        ("trial", *_STATE),
        # ...and write these. Stresses are per unit modulus: the driven stress, N1 and N2.
        ("slope", *_STATE),
        ("jacobian", float, (4, 4, LANES)),
        ("slope_by_rate", *_STATE),
        ("stress_by_state", *_STATE),
        ("stresses", float, (3, LANES)),
        # Within a step.
        ("stages", float, (STAGES, 4, LANES)),
        ("carried", *_STATE),
        # While shooting for a limit cycle.
        ("start", *_STATE),
        ("end", *_STATE),
        ("scale", *_STATE),
        ("monodromy", float, (4, 4, LANES)),
        ("miss", float, (LANES,)),
        ("decay", float, (LANES,)),
        ("last_move", float, (LANES,)),
        ("reliance", float, (2, LANES)),  # the most of the stress that has hung on XX, and on XY
        ("care", float, (LANES,)),  # how many times more closely than usual a lane is held
        # What the lanes share.
        ("groups", np.int64),  # how many are in use
        ("drive", float, (STAGES,)),
        ("drive_slope", float),
        ("rate", float),
        # Under stress control the lanes are one fluid's modes, and its motion is unknown too.
        ("stress_control", np.int64),
        ("solvent", float),
        ("motion", float, (2,)),  # rate, strain
        ("trial_motion", float, (2,)),
        ("motion_stages", float, (STAGES, 2)),
        ("flow", float, (4,)),  # the velocity gradient at unit rate, ordered like a state
        # The addresses of the model's kernels.
        ("find_slope", np.int64),
        ("find_jacobian", np.int64),
        ("find_stresses", np.int64),
    ],
    align=True,
)
Block: TypeAlias = Any


def new_block() -> np.ndarray:
    """An array of one zeroed block, starting on a cache line: split loads cost twice as much."""
    raw = np.zeros(BLOCK.itemsize + 64, np.uint8)
    return raw[-raw.ctypes.data % 64 :][: BLOCK.itemsize].view(BLOCK)


class Status(IntEnum):
    """How a run ended."""

    OK = 0
    UNBOUNDED = 1
    STALLED = 2
    UNSETTLED = 3
    IDLE = 4  # a lane that only fills its block


@intrinsic
def call(_: Any, address: Any, block: Any) -> Any:
    """Run the kernel at `address` on a block. The solvers are thus compiled once for all models."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        kernel = ir.FunctionType(ir.VoidType(), [arguments[1].type])
        builder.call(builder.inttoptr(arguments[0], kernel.as_pointer()), [arguments[1]])

    return types.void(address, block), generate
