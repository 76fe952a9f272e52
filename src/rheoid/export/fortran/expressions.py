"""Expressions, within one function."""

import ast
import builtins
import inspect
import math
from collections.abc import Callable
from itertools import pairwise
from typing import Any, Protocol

from rheoid.export.fortran import values as v
from rheoid.export.fortran.layout import indented
from rheoid.export.fortran.library import INTRINSICS, WRITTEN
from rheoid.export.fortran.values import Kind, Untranslatable, Value
from rheoid.measurements import Array

ARITHMETIC = {
    ast.Add: ("+", v.SUM),
    ast.Sub: ("-", v.SUM),
    ast.Mult: ("*", v.PRODUCT),
    ast.Div: ("/", v.PRODUCT),
}
COMPARISONS = {
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.Eq: "==",
    ast.NotEq: "/=",
}


Signature = tuple[str, list[Kind], Kind | None]


class Shared(Protocol):
    """What a function needs of the module that holds it."""

    taken: set[str]

    def constant(self, name: str, number: object) -> Value: ...

    def procedure(self, function: Callable[..., Any]) -> Signature: ...


class Scope:
    """A function's variables. An expression that needs statements first adds them to `lines`."""

    def __init__(self, function: Callable[..., Any], module: Shared) -> None:
        self.function, self.module = function, module
        self.taken = set(module.taken)
        self.variables: dict[str, Value] = {}
        self.locals: list[Value] = []
        self.lines: list[str] = []

    def local(self, name: str, kind: Kind) -> Value:
        if kind == Array:
            raise Untranslatable("an array can only be an argument")
        self.locals.append(Value(v.fresh(name, self.taken), kind))
        return self.locals[-1]

    def held(self, value: Value) -> Value:
        """A copy in a variable of its own."""
        copy = self.local(f"t{len(self.locals)}", value.kind)
        self.lines.append(f"{copy.text} = {value.text}")
        return copy

    def apart(self, work: Callable[..., Any], *arguments: Any) -> tuple[Any, list[str]]:
        """What `work` returns, and the statements that it writes."""
        outer, self.lines = self.lines, []
        result = work(*arguments)
        inner, self.lines = self.lines, outer
        return result, inner

    def value(self, node: ast.expr) -> Value:
        match node:
            case ast.Constant(value):
                return v.constant(value)
            case ast.Name(name) if name in self.variables:
                return self.variables[name]
            case ast.Name(name) | ast.Attribute(attr=name):
                return self.module.constant(name, self.outer(node))
            case ast.Tuple(parts):
                return v.packed([self.value(each) for each in parts])
            case ast.Subscript(whole, index):
                return self._element(self.value(whole), self.value(index).to(int))
            case ast.UnaryOp(ast.USub(), operand):
                [number] = v.alike([self.value(operand)])
                return Value(f"-{number.within(v.PRODUCT)}", number.kind, v.SUM)
            case ast.UnaryOp(ast.Not(), operand):
                truth = self.value(operand).to(bool)
                return Value(f".not. {truth.within(v.COMPARISON)}", bool, v.NOT)
            case ast.BinOp(left, operator, right):
                return _arithmetic(self.value(left), operator, self.value(right))
            case ast.Compare(left, operators, rest) if {*map(type, operators)} <= {*COMPARISONS}:
                sides = pairwise(each.text for each in v.alike([*map(self.value, [left, *rest])]))
                signs = (COMPARISONS[type(each)] for each in operators)
                tests = [f"{a} {sign} {b}" for (a, b), sign in zip(sides, signs, strict=True)]
                return Value(" .and. ".join(tests), bool, v.AND if rest[1:] else v.COMPARISON)
            case ast.BoolOp(operator, operands):  # Fortran may evaluate them all
                word, binding = (".or.", v.OR) if isinstance(operator, ast.Or) else (".and.", v.AND)
                tests = [self.value(each).to(bool).within(binding) for each in operands]
                return Value(f" {word} ".join(tests), bool, binding)
            case ast.IfExp(test, chosen, otherwise):
                return self._choice(test, chosen, otherwise)
            case ast.Call(function, arguments, []):
                return self._call(self.outer(function), [self.value(each) for each in arguments])
        raise Untranslatable(f"'{ast.unparse(node)}' is outside the subset")

    def outer(self, node: ast.expr) -> Any:
        """What a name from outside the function stands for."""
        known = vars(builtins) | self.function.__globals__
        match node:
            case ast.Name(name) if name in known and name not in self.function.__code__.co_varnames:
                return known[name]
            case ast.Attribute(owner, name) if inspect.ismodule(home := self.outer(owner)):
                return getattr(home, name)
        raise Untranslatable(f"'{ast.unparse(node)}' has no value here")

    def _element(self, whole: Value, index: Value) -> Value:
        if index.text.startswith("-") or not (whole.kind == Array or isinstance(whole.kind, int)):
            raise Untranslatable("only tuples and arrays have subscripts, counted from the start")
        named = whole if whole.text.isidentifier() else self.held(whole)
        return Value(f"{named.text}({index.text})", float)

    def _choice(self, test: ast.expr, *sides: ast.expr) -> Value:
        # Fortran's `merge` may evaluate both sides, and one is often a guard against the other.
        condition = self.value(test).to(bool)
        (a, first), (b, second) = (self.apart(self.value, side) for side in sides)
        result = self.local(f"t{len(self.locals)}", a.kind if a.kind == b.kind else float)
        self.lines += [
            f"if ({condition.text}) then",
            *indented([*first, f"{result.text} = {a.to(result.kind).text}"]),
            "else",
            *indented([*second, f"{result.text} = {b.to(result.kind).text}"]),
            "end if",
        ]
        return result

    def _call(self, function: Any, given: list[Value]) -> Value:
        function = WRITTEN.get(function, function)
        if inspect.isfunction(function):
            name, kinds, result = self.module.procedure(function)
            if len(kinds) != len(given):
                raise Untranslatable(f"{name} takes {len(kinds)} arguments")
            given = [each.to(kind) for each, kind in zip(given, kinds, strict=True)]
        elif function in INTRINSICS and not (function is math.log and given[1:]):
            name, given, result = INTRINSICS[function], [each.to(float) for each in given], float
        elif function in (abs, min, max, int, math.floor):
            name, given = function.__name__, v.alike(given)
            result = given[0].kind if function in (abs, min, max) else int
        elif function is float:
            return given[0].to(float)
        else:
            raise Untranslatable(f"this call of {function!r} is outside the subset")
        return Value(f"{name}({', '.join(each.text for each in given)})", result)


def _arithmetic(left: Value, operator: ast.operator, right: Value) -> Value:
    a, b = v.alike([left, right])
    match operator:
        case ast.Pow():  # an integer power stays one, since a negative number has no other
            return Value(f"{a.to(float).within(v.ATOM)}**{right.within(v.ATOM)}", float, v.POWER)
        case ast.Mod():
            return Value(f"modulo({a.text}, {b.text})", a.kind)
        case ast.FloorDiv():
            return Value(f"floor({_arithmetic(a.to(int), ast.Div(), b).text})", int)
        case ast.Div():
            a, b = a.to(float), b.to(float)
    if type(operator) not in ARITHMETIC:
        raise Untranslatable(f"the operator {type(operator).__name__} is outside the subset")
    sign, binding = ARITHMETIC[type(operator)]
    return Value(f"{a.within(binding)} {sign} {b.within(binding + 1)}", a.kind, binding)
