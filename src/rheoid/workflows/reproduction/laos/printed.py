"""What the paper prints, and where this study departs from it."""

TITLE = (
    "Machine learning for viscoelastic constitutive model identification and parameterisation "
    "using Large Amplitude Oscillatory Shear"
)
NAMES = {"lptt": "linear PTT", "eptt": "exponential PTT", "rolie-poly": "Rolie-Poly"}
SYMBOLS = {"beta": "β", "zeta": "ζ", "epsilon": "ε", "z": "z", "beta_ccr": "β_CCR"}

# Tables 1 and 2, by samples a side: R2 of beta, zeta and epsilon in training, then in validation.
R2 = {
    ("lptt", 4): (0.9753, 0.9944, 0.9903, 0.5048, 0.9489, 0.9676),
    ("lptt", 8): (0.9979, 0.9989, 0.9974, 0.9215, 0.9886, 0.9679),
    ("lptt", 12): (0.9987, 0.9993, 0.9985, 0.9959, 0.9966, 0.9904),
    ("lptt", 16): (0.9991, 0.9994, 0.9989, 0.9977, 0.9984, 0.9969),
    ("eptt", 16): (0.9993, 0.9992, 0.9989, 0.9982, 0.9976, 0.9974),
}
# Table 3, by samples a side and depth: validation R2 of zeta for each of TREES, then of epsilon.
DEPTHS, TREES = (6, 8, 10), (50, 75, 100)
R2_BY_DEPTH = {
    (16, 6): (0.9877, 0.9862, 0.9844, 0.9809, 0.9828, 0.9858),
    (16, 8): (0.9949, 0.9931, 0.9929, 0.9936, 0.9930, 0.9928),
    (16, 10): (0.9972, 0.9976, 0.9976, 0.9975, 0.9970, 0.9974),
}

DEPARTURES = [
    "The exponential PTT function is exp[ε (tr A − 3)]. Equations 5 and 11 leave out ε, which "
    "could then not be estimated.",
    "The equations come from the tensor forms, 10 and 12. The appendices have a stray A₁₂ "
    "(22, 24), lack Wi/De (23b) and 1/De (24 to 27), and leave A₃₃ out of the trace (26, 27).",
    "β_CCR starts at 0.001. The paper spaces it logarithmically from 0, which cannot be done.",
    "Limit cycles are solved for directly, where the paper integrates until they settle.",
    "The paper gives neither its Chebyshev order nor a tolerance. Ours is the least order whose "
    "mean relative error is under 10⁻⁴.",
    "The paper prints one run. A value with ± is a mean over seeds; figures show the first seed.",
    "Figures of Chebyshev coefficients put all orders in one plot, each scaled to its own size, "
    "and Figures 12 and 15 show the six largest errors in β_CCR.",
    "A shallower or smaller forest is cut from the largest, so the cells of Table 3 and of the "
    "grid search share their trees and samples.",
    "The paper does not give its grid or the samples it searched on. Ours is stated with the "
    "table, and every other table keeps the depth and trees that the paper chose.",
    "The paper describes the spread, the importance and the choice of model but prints no values "
    "for them, nor any table for Rolie-Poly.",
]
