"""What kind of test a table holds, judged by its columns."""

import re

from rheoid.errors import InputError
from rheoid.measurements import Measurement
from rheoid.readers.layout.tables import FEWEST_ROWS
from rheoid.readers.meaning import derived, motion
from rheoid.readers.meaning.facts import other, skipped
from rheoid.readers.meaning.parts import Part, words
from rheoid.readers.meaning.stacks import read_each, split_amplitudes, split_histories, split_sweeps
from rheoid.readers.shear import moduli, sweeps
from rheoid.readers.shear.cycles import read_mixed
from rheoid.readers.shear.histories import history
from rheoid.readers.tensile import is_tensile, read_stretches
from rheoid.readers.words.options import spell
from rheoid.readers.words.vocabulary import quantities

_MODULI = ("storage_modulus", "loss_modulus")
# These steps have a waveform's columns, and only their names say that they are something else.
_UNFITTED_STEP = re.compile(
    r"creep|relaxation|recovery|conditioning|pre[- ]?shear|^\s*rest\b"
    r"|kriech|erholung|vorscher|fluage|recouvrance|pré-?cisaillement|^\s*repos\b",
    re.IGNORECASE,
)


class Unrecognised(Exception):
    """A table that does not look like a test. The message says why, and what to do if it is."""


def read_tests(table: Part) -> list[Measurement]:
    if not table.columns:
        raise Unrecognised(
            "it holds no table of numbers. Export the test as text, CSV or an Excel workbook: "
            "columns of plain numbers, with their names and units above them."
        )
    if is_tensile(table):
        return read_stretches(table)
    derived.add_moduli(table)
    if tests := read_mixed(table, _summary):
        return tests
    oscillatory = any(map(table.has, _MODULI))
    if len(table) < FEWEST_ROWS and not (oscillatory and sweeps.sweeps_amplitude(table)):
        raise Unrecognised(
            f"a test needs {FEWEST_ROWS} rows, and the table has {len(table)}. "
            "Export the whole test."
        )
    if oscillatory and (tests := _from_moduli(table)):
        return tests
    derived.add_motion(table)
    time, strain, rate = map(table.has, ("time", "strain", "shear_rate"))
    stress = table.has(sweeps.response(table))
    waves = strain and motion.oscillates(table.shape("strain"))
    if time and not waves and (step := _UNFITTED_STEP.search(table.title)):
        return [other(table, f"it is a {step[0].lower()} step")]
    if time and (strain or rate):
        _require(table, "a test against time", sweeps.response(table))
        return read_each(split_histories(table), history)
    if time and (table.has("stress") or (table.has("torque") and table.has("displacement"))):
        raise _lacking(table, "a test against time", "strain")
    if rate and not motion.reverses(table.shape("shear_rate")):
        parts = split_sweeps(table, "shear_rate")
        if any(sweeps.is_swept(part.column("shear_rate").values) for part in parts):
            _require(table, "a flow curve", sweeps.response(table))
            return read_each(parts, sweeps.flow_curve)
    if stress and (rate or waves):
        raise _lacking(table, "a test against time", "time")
    if stress and strain and all(column.term for column in table.columns if column.count):
        raise Unrecognised(
            "it has strain and stress, but neither time nor shear rate. Export it with those. "
            "If it is a tensile test, add --set mode=uniaxial, or its own mode."
        )
    raise Unrecognised(
        f"no test is recognised. {table.seen()}. Say what each column holds, by name or number, "
        f"as in {spell(1, 'time', 's')} {spell(2, 'strain', '-')} {spell(3, 'stress', 'Pa')}. "
        "A frequency sweep needs angular_frequency, storage_modulus and loss_modulus, and a flow "
        "curve shear_rate and stress. A tensile test needs stretch, true_strain or nominal_strain, "
        "and true_stress or nominal_stress."
    )


def _summary(table: Part) -> list[Measurement]:
    try:
        return _from_moduli(table)
    except InputError as refusal:
        return [skipped(table, refusal)]


def _from_moduli(table: Part) -> list[Measurement]:
    """Sweeps of any sort; nothing if the moduli only accompany a waveform."""
    derived.add_frequency(table)
    if table.has("angular_frequency"):
        parts = split_sweeps(table, "angular_frequency")
        if any(map(sweeps.sweeps_frequency, parts)):
            _require(table, "a frequency sweep", *_MODULI)
            return read_each(parts, sweeps.frequency_sweep)
    if table.has("time") and table.has("strain") and motion.oscillates(table.shape("strain")):
        return []
    if sweeps.sweeps_amplitude(table):
        _require(table, "an amplitude sweep", *_MODULI)
        swept = next(iter(sweeps.amplitudes(table).values()))
        return read_each(split_amplitudes(table, swept), moduli.amplitude_sweep)
    if table.has("time") and sweeps.is_held(table, "angular_frequency"):
        return _time_sweeps(table)
    if table.has("angular_frequency"):
        return [other(table, "its moduli are not swept over frequency at one temperature")]
    if any(not c.term and sweeps.is_swept(c.values) for c in table.columns) or not (
        table.has("time") or table.has("temperature")
    ):
        raise _lacking(table, "a frequency sweep", "angular_frequency")
    if table.has("time"):
        return _time_sweeps(table)
    return [other(table, "its moduli are given against temperature, with no frequency")]


def _time_sweeps(table: Part) -> list[Measurement]:
    _require(table, "a time sweep", *_MODULI)
    return read_each(split_histories(table), moduli.time_sweep)


def _require(table: Part, test: str, *needed: str) -> None:
    for quantity in needed:
        if not table.has(quantity):
            raise _lacking(table, test, quantity)


def _lacking(table: Part, test: str, quantity: str) -> InputError:
    if asked := _constants(table, quantity):
        return InputError(
            f"{table.place}: this looks like {test}, but holds what the instrument measured "
            f"without the constants of the geometry. Add {asked}, with K in Pa/(N m) for a "
            "torque, and per radian for an angle or a speed."
        )
    if table.candidates(quantity):
        return InputError(
            f"{table.place}: this looks like {test}, but {table.column(quantity).label} has no "
            f"numbers for the {words(quantity)}. Fill it with plain numbers, keeping the unit in "
            "the header, or export the test again."
        )
    unit = quantities()[quantity].usual[0]
    spare = [column for column in table.columns if not column.term]
    example = spell("NAME_OR_NUMBER", quantity, unit)
    if len(spare) == 1:
        example = table.option(spare[0], quantity, spare[0].written or unit)
    return InputError(
        f"{table.place}: this looks like {test}, but has no {words(quantity)}. {table.seen()}. "
        f"If a column holds it, add {example}; otherwise export the test again with it."
    )


def _constants(table: Part, lacking: str) -> str:
    """The options that would make what is lacking, and the stress, from raw columns."""
    wanted = {"strain": ("strain", "stress"), "stress": ("stress",)}.get(lacking, ())
    options = []
    for quantity in wanted:
        raw = quantities()[quantities()[quantity].raw]
        if not table.has(quantity) and table.has(raw.name):
            column = table.column(raw.name)
            options.append(table.option(column, quantity, column.written or raw.si, "*K"))
        elif not options:
            return ""
    return " ".join(options)
