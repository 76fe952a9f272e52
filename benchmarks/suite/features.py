"""Each feature's input, command and call. The second size is ten times the usual one."""

from collections.abc import Callable
from typing import NamedTuple

from suite import inputs


class Feature(NamedTuple):
    """`{n}` stands for the size."""

    input: str
    sizes: tuple[int, ...]
    write: Callable
    command: str
    call: str


def _reproduce(paper):
    command = f"reproduce {paper} --quick --out out"
    return Feature(
        "`--quick`", (1,), inputs.nothing, command, f"rheoid.reproduce('{paper}', quick=True)"
    )


FLUID = "rheoid.Material.load('material.json')"
FEATURES = {
    "inspect": Feature(
        "{n:,} rows",
        (2000, 1_000_000),
        inputs.long_waveform,
        "inspect long.csv",
        "rheoid.inspect('long.csv')",
    ),
    "laos": Feature(
        "{n} waveforms", (4, 400), inputs.fluid_tests, "laos data --out out", "rheoid.laos('data')"
    ),
    "identify": Feature(
        "{n} waveforms",
        (2, 60),
        inputs.fluid_tests,
        "identify data --out out",
        "rheoid.identify('data')",
    ),
    "batch": Feature(
        "{n} samples",
        (2, 50),
        inputs.samples,
        "batch data --models giesekus,lptt --out out",
        "rheoid.batch('data', 'out', models='giesekus,lptt')",
    ),
    "train": Feature(
        "{n} boxes",
        (512, 20480),
        inputs.nothing,
        "train --models giesekus --size {n} --out out",
        "rheoid.train('giesekus', size={n})",
    ),
    "estimate": Feature(
        "{n} files",
        (5, 1000),
        inputs.estimator_and_files,
        "estimate data --estimator trained --relaxation-time 1 --viscosity 50 --out out",
        "rheoid.estimate('trained', 'data', relaxation_time=1, viscosity=50)",
    ),
    "simulate": Feature(
        "{n} rates",
        (10, 400),
        inputs.fluid_material,
        "simulate material.json --test flow-curve --rates 0.01:1000:{n}",
        f"rheoid.simulate.flow_curve({FLUID}, np.geomspace(0.01, 1000, {{n}}))",
    ),
    "banding": Feature(
        "{n} cells",
        (32, 320),
        inputs.banding_material,
        "simulate material.json --test laos --frequency 0.4 --strain 12 --banding --cells {n}",
        f"rheoid.simulate.laos({FLUID}, 0.4, 12, gap=rheoid.simulate.Gap(cells={{n}}))",
    ),
    "cfd": Feature(
        "{n} modes",
        (1, 40),
        inputs.many_modes,
        "export material.json --to rheotool --density 1000 --out out",
        "rheoid.export.rheotool('material.json', 'out', density=1000)",
    ),
    "design": Feature(
        "{n} periods",
        (8, 80),
        inputs.nothing,
        "design --max-frequency 20 --stress 0.1 --periods {n} --out out",
        "rheoid.design(max_frequency=20, stress=0.1, periods={n})",
    ),
    "monitor": Feature(
        "{n} records",
        (4, 100),
        inputs.ageing_gel,
        "monitor data --inertia 0.002 --out out",
        "rheoid.monitor('data', inertia=0.002)",
    ),
    "solid-fit": Feature(
        "{n} curves",
        (4, 120),
        inputs.stretch_curves,
        "solid fit curves.csv --out out",
        "rheoid.fit_solid('curves.csv')",
    ),
    "solid-curves": Feature(
        "{n} frames",
        (30, 600),
        inputs.rig,
        "solid curves loads.csv surface.csv wall.csv --temperature 105 --out out",
        "rheoid.rig_curves(['loads.csv', 'surface.csv', 'wall.csv'], temperature=105)",
    ),
    "stretch": Feature(
        "{n} rows",
        (50, 5000),
        inputs.stretch_path,
        "simulate pet --test stretch --path path.csv",
        "t, c, a, b = np.loadtxt('path.csv', delimiter=',', skiprows=1).T; "
        "rheoid.simulate.stretch(rheoid.solid_material('pet'), t, c + 273.15, stretch_1=a, "
        "stretch_2=b)",
    ),
    "vumat": Feature(
        "PET",
        (1,),
        inputs.nothing,
        "export pet --to vumat --out out",
        "rheoid.export.vumat('pet', 'out')",
    ),
    "blow": Feature(
        "{n} elements",
        (20, 800),
        inputs.blow_case,
        "blow case.toml --out out",
        "rheoid.blow('case.toml')",
    ),
    **{f"reproduce-{paper}": _reproduce(paper) for paper in ("laos", "maps", "pet")},
}
