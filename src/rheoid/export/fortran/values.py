"""Typed Fortran expressions, and names."""

from dataclasses import dataclass
from typing import Any, get_args, get_origin

from rheoid.export.fortran.layout import literal
from rheoid.measurements import Array

# A kind is float, int, bool, Array, or the length of a tuple of floats.
Kind = Any
# How tightly an expression binds.
OR, AND, NOT, COMPARISON, SUM, PRODUCT, POWER, ATOM = range(8)


class Untranslatable(Exception):
    """The code is outside the subset that `rheoid.models.solids` describes."""


@dataclass(frozen=True)
class Value:
    text: str
    kind: Kind
    binding: int = ATOM

    def within(self, binding: int) -> str:
        return self.text if self.binding >= binding else f"({self.text})"

    def to(self, kind: Kind) -> "Value":
        """Fortran converts no argument, and divides integers to an integer."""
        if self.kind == kind:
            return self
        if (self.kind, kind) != (int, float):
            raise Untranslatable(f"{self.text} is {_spelt(self.kind)}, not {_spelt(kind)}")
        if self.text.lstrip("-").isdigit():
            return Value(f"{self.text}d0", float, self.binding)
        return Value(f"dble({self.text})", float)


def constant(value: object) -> Value:
    if isinstance(value, tuple):
        return packed([constant(each) for each in value])
    if not isinstance(value, int | float):
        raise Untranslatable(f"{value!r} is not a number")
    text, kind = literal(value), float if isinstance(value, float) else type(value)
    return Value(text, kind, SUM if text.startswith("-") else ATOM)


def packed(parts: list[Value]) -> Value:
    return Value(f"[{', '.join(each.to(float).text for each in parts)}]", len(parts))


def alike(values: list[Value]) -> list[Value]:
    """Numbers, as floats unless all are integers."""
    kind = int if all(each.kind is int for each in values) else float
    return [each.to(kind) for each in values]


def kind_of(annotation: Any) -> Kind:
    if annotation in (float, int, bool, Array):
        return annotation
    if get_origin(annotation) is tuple and set(get_args(annotation)) == {float}:
        return len(get_args(annotation))
    raise Untranslatable(f"the annotation {annotation} is missing or outside the subset")


def declared(name: str, kind: Kind, attribute: str = "") -> str:
    """Arrays count from zero, so that subscripts read as they do in Python."""
    base = {int: "integer", bool: "logical"}.get(kind, "double precision")
    bounds = "(0:*)" if kind == Array else f"(0:{kind - 1})" if isinstance(kind, int) else ""
    return f"{base}{attribute and ', '}{attribute} :: {name}{bounds}"


def fresh(name: str, taken: set[str]) -> str:
    """A name that is not yet `taken` in any case of letters, and now is."""
    name = name if name[0].isalpha() else f"v{name}"
    if not name.isascii():
        raise Untranslatable(f"the name {name} is not ASCII")
    while name.lower() in taken:
        name += "_"
    taken.add(name.lower())
    return name


def _spelt(kind: Kind) -> str:
    if isinstance(kind, int):
        return f"a tuple of {kind}"
    return "an array" if kind == Array else kind.__name__
