"""The design command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from rheoid.cli.options import Overwrite
from rheoid.errors import InputError

if TYPE_CHECKING:
    from rheoid.results.design import Design


def design(
    tones: Annotated[
        str, Option(metavar="A,B,C", help="Three multiples of the fundamental.")
    ] = "5,6,9",
    max_frequency: Annotated[
        float | None, Option(metavar="RAD/S", help="The highest that the instrument can measure.")
    ] = None,
    inertia: Annotated[
        float | None, Option(metavar="PA_S2", help="The instrument's, to find that limit from.")
    ] = None,
    viscosity: Annotated[
        float | None, Option(metavar="PA_S", help="The sample's lowest, with --inertia.")
    ] = None,
    modulus: Annotated[
        float | None, Option(metavar="PA", help="The sample's lowest, with --inertia.")
    ] = None,
    fundamental: Annotated[
        float | None, Option(metavar="RAD/S", help="By default, the highest within the limit.")
    ] = None,
    stress: Annotated[float | None, Option(metavar="PA", help="Each tone's amplitude.")] = None,
    strain: Annotated[
        float | None, Option(metavar="FRACTION", help="Each tone's amplitude; 0.05 is 5%.")
    ] = None,
    periods: Annotated[int, Option(metavar="N", help="Periods of the fundamental.")] = 8,
    low_crest: Annotated[
        bool, Option("--low-crest", help="Shift the tones' phases to lower the peak.")
    ] = False,
    listing: Annotated[bool, Option("--list", help="Print the valid sets of tones.")] = False,
    up_to: Annotated[int, Option(min=9, max=50, metavar="N", help="--list's highest tone.")] = 16,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="The folder to write waveform.csv to.")
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Design a three-tone (MAPS) test, and write the waveform to load."""
    if listing:
        _list(up_to)
        return
    from rheoid.workflows import design as workflow

    try:
        numbers = [int(tone) for tone in tones.replace(",", " ").split()]
    except ValueError:
        raise InputError(f"--tones {tones}: give three whole numbers, as in 5,6,9.") from None
    result = workflow.design(
        numbers,
        max_frequency=max_frequency,
        inertia=inertia,
        viscosity=viscosity,
        modulus=modulus,
        fundamental=fundamental,
        stress=stress,
        strain=strain,
        periods=periods,
        low_crest=low_crest,
    )
    _show(result)
    if out:
        from rheoid.report.saving import save

        print(f"\nWrote {', '.join(map(str, save(result, out, overwrite=overwrite)))}")


def _list(bound: int) -> None:
    from rheoid.signals.maps.design import valid_sets

    print("tones      top harmonic")
    for tones in valid_sets(bound):
        print(f"{','.join(map(str, tones)):<11}{3 * tones[-1]}")


def _show(test: "Design") -> None:
    from rheoid.signals.maps.design import spelt

    unit = " Pa" * (test.control == "stress")
    top = f"{test.top_frequency:.4g} rad/s"
    if test.limit:
        top += f": {'allowed, within' if test.allowed else 'above'} {test.limit:.4g} rad/s"
    settings = {
        "tones": ", ".join(map(str, test.tones)),
        "fundamental": f"{test.fundamental:g} rad/s",
        "top harmonic": top,
        test.control or "input": f"{test.amplitude:g}{unit} a tone, peak {test.peak:.3g}{unit}, "
        f"crest factor {test.crest_factor:.2f}",
        "duration": f"{test.duration:.1f} s, {test.periods} x {test.duration / test.periods:.2f} s",
        "sampling": f"{test.sampling_rate:.4g} points a second",
        "formula": f"{test.formula}   (t in s, angles in radians)",
    }
    for name, value in settings.items():
        print(f"{name:<14}{value}")
    print("\nharmonic  rad/s     from")
    for each in test.channels:
        source = spelt(each.source) if len(each.source) > 1 else "input tone"
        print(f"{each.harmonic:<10}{each.angular_frequency:<10.4g}{source}")
    for warning in test.warnings:
        print(f"\nwarning: {warning.message} ({warning.code})")
