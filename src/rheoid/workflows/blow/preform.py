"""A preform as the solver's wall."""

import numpy as np

from rheoid.errors import InputError
from rheoid.measurements import ZERO_CELSIUS, Array
from rheoid.results.case import Preform
from rheoid.simulate.blow.process import Wall
from rheoid.workflows.blow.tables import numbers
from rheoid.workflows.conditions import BLOWING_CELSIUS

MM = 1e-3


def wall_of(preform: Preform, elements: int, density: float) -> Wall:
    """Elements are of equal length along the middle of the wall."""
    rows = _drawn(preform) if preform.profile is None else _listed(preform)
    middle = (rows[:, :2] + rows[:, 2:]) / 2
    along = np.r_[0, np.cumsum(np.hypot(*np.diff(middle, axis=0).T))]
    places = np.linspace(0, along[-1], elements + 1)
    inner, outer = np.hsplit(np.array([np.interp(places, along, each) for each in rows.T]).T, 2)
    _check_untangled(inner, outer, "preform" if preform.profile is None else "preform.profile")
    heights = np.interp((places[1:] + places[:-1]) / 2, along, middle[:, 1])
    heated = Wall(inner * MM, outer * MM, _temperatures(preform, heights), density)
    return heated.cooled(preform.cooling_s)


def kelvin(celsius: Array | float, key: str) -> Array:
    values, (least, most) = np.atleast_1d(celsius), BLOWING_CELSIUS
    if wrong := [each for each in values if not least <= each <= most]:
        raise InputError(
            f"{key}: {wrong[0]:g} is not from {least} to {most}. Give it in degrees Celsius."
        )
    return values + ZERO_CELSIUS


def _temperatures(preform: Preform, heights: Array) -> Array:
    key, given = "preform.temperature_C", preform.temperature_C
    if isinstance(given, float | int):
        return np.repeat(kelvin(given, key), len(heights))
    rows = numbers(given, key)
    z, celsius = rows[np.argsort(rows[:, 0], kind="stable")].T
    if min(z[-1], heights.max()) - max(z[0], heights.min()) < 0.25 * np.ptp(heights):
        raise InputError(
            f"{key}: z runs from {z[0]:g} to {z[-1]:g} mm, and the preform from "
            f"{heights.min():.3g} to {heights.max():.3g}. Give rows of z and temperature along it."
        )
    return np.interp(heights, z, kelvin(celsius, key))


def _drawn(preform: Preform) -> Array:
    length, radius, thickness = preform.length_mm, preform.radius_mm, preform.thickness_mm
    assert length and radius and thickness
    tip, taper = preform.tip_thickness_mm or thickness, preform.taper_mm or 0
    neck, lip = preform.neck_radius_mm or radius, preform.neck_thickness_mm or thickness
    for key, value, limit, what in (
        ("thickness_mm", thickness, radius, "the radius"),
        ("tip_thickness_mm", tip, radius, "the radius"),
        ("neck_thickness_mm", lip, neck, "the neck's radius"),
        ("radius_mm", radius, length, "the length"),
        ("taper_mm", taper, length - radius, "the length above the round tip"),
    ):
        if value >= limit:
            raise InputError(f"preform.{key}: {value:g} must be less than {what}, {limit:g} mm.")
    angle, centre = np.linspace(0, np.pi / 2, 400), radius - length
    out, down = np.sin(angle), np.cos(angle)
    cap = np.c_[
        (radius - thickness) * out,
        centre - (radius - tip) * down,
        radius * out,
        centre - radius * down,
    ]
    share = np.linspace(0, 1, 400)
    z, blend = taper * (share - 1), share**2 * (3 - 2 * share)
    outer = radius + (neck - radius) * blend
    return np.vstack([cap, np.c_[outer - thickness - (lip - thickness) * blend, z, outer, z]])


def _listed(preform: Preform) -> Array:
    key = "preform.profile"
    rows = numbers(preform.profile or [], key)
    rows = rows[::-1] if rows[0, 0] > rows[-1, 0] else rows
    if not 5 <= np.ptp(rows[:, 3]) <= 2000:
        raise InputError(f"{key}: it is {np.ptp(rows[:, 3]):g} long. Give 5 to 2000, in mm.")
    if abs(rows[0, ::2]).max() > 0.01 or rows[1:, ::2].min() <= 0:
        raise InputError(f"{key}: give both radii as zero at the tip, and positive elsewhere.")
    if rows[0, 1] >= rows[-1, 1]:
        raise InputError(f"{key}: the tip is above the neck. Let z rise from the tip to the neck.")
    rows[0, ::2] = 0
    return rows


def _check_untangled(inner: Array, outer: Array, key: str) -> None:
    """Every element must be a quadrilateral that turns left at each corner."""
    corners = np.array([inner[:-1], outer[:-1], outer[1:], inner[1:]])
    sides = np.roll(corners, -1, axis=0) - corners
    after = np.roll(sides, -1, axis=0)
    turns = sides[..., 0] * after[..., 1] - sides[..., 1] * after[..., 0]
    if (tangled := turns.min(0) <= 0).any():
        raise InputError(
            f"{key}: the wall has no thickness, or folds, near z = "
            f"{outer[tangled.argmax(), 1]:.4g} mm. Keep the inner surface inside the outer, "
            "with each row's two points facing each other."
        )
