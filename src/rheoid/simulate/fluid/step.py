"""One time step of a block: explicit where that is stable, and Rosenbrock where it is not.

Both advance `state` by h into `trial`, and leave an estimate of the error in `carried`.
"""

from rheoid.measurements import Array
from rheoid.simulate.cache import inner
from rheoid.simulate.fluid.block import GROUP, MODULUS, STAGES, Block, call
from rheoid.simulate.fluid.tableaus import BY_TIME, CARRIED, EXPLICIT, GAMMA, INTO_TRIAL


@inner
def explicit_step(b: Block, h: float) -> None:
    for i in range(STAGES - 1):
        if i:
            _set_trial(b, EXPLICIT, i, h)
        b.rate = b.drive[i]
        call(b.find_slope, b)
        _keep_stage(b, i)
    _set_carried(b, EXPLICIT, STAGES - 1, h)


@inner
def stiff_step(b: Block, h: float) -> None:
    """It is L-stable, and accepts the algebraic equation that stress control adds."""
    factorise(b, 1 / (GAMMA * h))
    for i in range(STAGES):
        _set_trial(b, INTO_TRIAL, i, 1.0)
        _set_carried(b, CARRIED, i, 1 / h)
        b.rate, by_time = b.drive[i], h * BY_TIME[i] * b.drive_slope
        if b.stress_control:
            for c in range(2):
                b.trial_motion[c] = b.motion[c]
                for j in range(i):
                    b.trial_motion[c] += INTO_TRIAL[i, j] * b.motion_stages[j, c]
            b.rate, by_time = b.trial_motion[0], 0.0
        call(b.find_slope, b)
        for c in range(4):
            for n in range(GROUP * b.groups):
                b.slope[c, n] += b.carried[c, n] + by_time * b.slope_by_rate[c, n]
        solve(b)
        _keep_stage(b, i)
        if b.stress_control:
            _hold_stress(b, i, h)
    for c in range(4):
        for n in range(GROUP * b.groups):
            b.carried[c, n] = b.stages[STAGES - 1, c, n]
            b.trial[c, n] += b.carried[c, n]
    for c in range(2):
        b.trial_motion[c] += b.motion_stages[STAGES - 1, c]


# These two sum four stages or seven, zero weights included: a fixed sum stays in registers.
@inner
def _set_trial(b: Block, weights: Array, i: int, factor: float) -> None:
    w = _row(weights, i, factor)
    for c in range(4):
        for n in range(GROUP * b.groups):
            b.trial[c, n] = b.state[c, n] + _weighted(b, w, i, c, n)


@inner
def _set_carried(b: Block, weights: Array, i: int, factor: float) -> None:
    w = _row(weights, i, factor)
    for c in range(4):
        for n in range(GROUP * b.groups):
            b.carried[c, n] = _weighted(b, w, i, c, n)


@inner
def _row(m: Array, i: int, x: float) -> tuple[float, ...]:
    return x * m[i, 0], x * m[i, 1], x * m[i, 2], x * m[i, 3], x * m[i, 4], x * m[i, 5], x * m[i, 6]


@inner
def _weighted(b: Block, w: tuple[float, ...], i: int, c: int, n: int) -> float:
    k = b.stages
    early = w[0] * k[0, c, n] + w[1] * k[1, c, n] + w[2] * k[2, c, n] + w[3] * k[3, c, n]
    if i <= 4:
        return early
    return early + (w[4] * k[4, c, n] + w[5] * k[5, c, n] + w[6] * k[6, c, n])


@inner
def _keep_stage(b: Block, i: int) -> None:
    for c in range(4):
        for n in range(GROUP * b.groups):
            b.stages[i, c, n] = b.slope[c, n]


@inner
def forget_stages(b: Block) -> None:
    """Clear what a failed step left, since zero times NaN is NaN."""
    for i in range(STAGES):
        for c in range(4):
            for n in range(GROUP * b.groups):
                b.stages[i, c, n] = 0.0


@inner
def _hold_stress(b: Block, i: int, h: float) -> None:
    """Correct stage i by the change of rate that keeps the lanes' total stress on the drive."""
    call(b.find_stresses, b)
    for c in range(4):
        for n in range(GROUP * b.groups):
            b.slope[c, n] = b.slope_by_rate[c, n]
    solve(b)
    shortfall = b.drive[i] + h * BY_TIME[i] * b.drive_slope - b.solvent * b.rate
    viscosity = b.solvent
    for n in range(GROUP * b.groups):
        modulus = b.constants[MODULUS, n]
        shortfall -= modulus * b.stresses[0, n]
        for c in range(4):
            shortfall -= modulus * b.stress_by_state[c, n] * b.stages[i, c, n]
            viscosity += modulus * b.stress_by_state[c, n] * b.slope[c, n]
    change = shortfall / viscosity
    for c in range(4):
        for n in range(GROUP * b.groups):
            b.stages[i, c, n] += change * b.slope[c, n]
    strain_rate = b.rate + change
    for j in range(i):
        strain_rate += CARRIED[i, j] / h * b.motion_stages[j, 1]
    b.motion_stages[i, 0] = change
    b.motion_stages[i, 1] = GAMMA * h * strain_rate


@inner
def factorise(b: Block, shift: float) -> None:
    """Replace `jacobian` by the LU factors of shift - jacobian, with the pivots inverted."""
    m = b.jacobian
    for i in range(4):
        for j in range(4):
            diagonal = shift if i == j else 0.0
            for n in range(GROUP * b.groups):
                m[i, j, n] = diagonal - m[i, j, n]
    for n in range(GROUP * b.groups):
        for k in range(4):
            m[k, k, n] = 1 / m[k, k, n]
            for i in range(k + 1, 4):
                m[i, k, n] *= m[k, k, n]
                for j in range(k + 1, 4):
                    m[i, j, n] -= m[i, k, n] * m[k, j, n]


@inner
def solve(b: Block) -> None:
    """Divide `slope` by the factorised matrix. Written out, so that the loop vectorises."""
    m, x = b.jacobian, b.slope
    for n in range(GROUP * b.groups):
        x0 = x[0, n]
        x1 = x[1, n] - m[1, 0, n] * x0
        x2 = x[2, n] - m[2, 0, n] * x0 - m[2, 1, n] * x1
        x3 = (x[3, n] - m[3, 0, n] * x0 - m[3, 1, n] * x1 - m[3, 2, n] * x2) * m[3, 3, n]
        x2 = (x2 - m[2, 3, n] * x3) * m[2, 2, n]
        x1 = (x1 - m[1, 3, n] * x3 - m[1, 2, n] * x2) * m[1, 1, n]
        x0 = (x0 - m[0, 3, n] * x3 - m[0, 2, n] * x2 - m[0, 1, n] * x1) * m[0, 0, n]
        x[0, n], x[1, n], x[2, n], x[3, n] = x0, x1, x2, x3
