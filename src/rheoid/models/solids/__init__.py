"""Laws for solids at large strain. Each is one stress update, which also becomes its Fortran.

    update(c, F, temperature, step, plane, state) -> Cauchy stress

`c` is the constants, in SI units: the bulk modulus, the glassy shear modulus, then the law's own.
`state` is all zeros at rest and is changed in place; `state[0]` sums the energy dissipated in a
unit of volume. If `plane`, F keeps the volume and stress 33 is zero. A `step` of zero is elastic.

So that it can be compiled and translated, an update keeps to a plain subset of Python: annotated
functions of floats, ints, bools, tuples of floats and arrays; `if`, `for` over a range and `break`;
upper-case module constants; `math` functions, `abs`, `min`, `max` and `int`.
"""
