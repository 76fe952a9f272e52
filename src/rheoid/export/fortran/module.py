"""A function, with all the functions and constants that it needs, as the parts of a module."""

import ast
import inspect
import textwrap
from collections.abc import Callable, Iterable
from typing import Any, get_type_hints

from rheoid.export.fortran import values as v
from rheoid.export.fortran.expressions import Signature
from rheoid.export.fortran.layout import fixed_form, indented
from rheoid.export.fortran.library import RESERVED
from rheoid.export.fortran.statements import Body, assigned
from rheoid.export.fortran.values import Kind, Untranslatable, Value
from rheoid.measurements import Array


class Module:
    """`entry` is the function's name in Fortran. No name is one of the caller's `reserved`."""

    def __init__(self, function: Callable[..., Any], reserved: Iterable[str] = ()) -> None:
        self.taken = {*RESERVED, *reserved}
        self._constants: dict[tuple[str, Value], Value] = {}
        self._signatures: dict[Callable[..., Any], Signature] = {}
        # The first pass finds the module's names, so that in the second no variable hides one.
        for _ in range(2):
            self._written: dict[Callable[..., Any], list[str]] = {}
            self.entry = self.procedure(function)[0]

    @property
    def parameters(self) -> str:
        return fixed_form(
            f"{v.declared(named.text, named.kind, 'parameter')} = {value.text}"
            for (_, value), named in self._constants.items()
        )

    @property
    def procedures(self) -> str:
        return "\n\n".join(map(fixed_form, self._written.values()))

    def constant(self, name: str, number: object) -> Value:
        key = name, v.constant(number)
        if key not in self._constants:
            self._constants[key] = Value(v.fresh(name, self.taken), key[1].kind)
        return self._constants[key]

    def procedure(self, function: Callable[..., Any]) -> Signature:
        if function in self._written:
            return self._signatures[function]
        body = Body(function, self)
        try:
            if function not in self._signatures:
                self._signatures[function] = self._signature(function)
            self._written[function] = []  # its place, ahead of those that it calls
            self._written[function] = _procedure(body, *self._signatures[function])
        except Untranslatable as fault:
            line = function.__code__.co_firstlineno + body.line - 1
            raise Untranslatable(f"{function.__name__}, line {line}: {fault}") from None
        return self._signatures[function]

    def _signature(self, function: Callable[..., Any]) -> Signature:
        hints = get_type_hints(function)
        kinds = [v.kind_of(hints.get(name)) for name in inspect.signature(function).parameters]
        result = None if hints.get("return") is type(None) else v.kind_of(hints.get("return"))
        return v.fresh(function.__name__, self.taken), kinds, result


def _procedure(body: Body, name: str, kinds: list[Kind], result: Kind | None) -> list[str]:
    [tree] = ast.parse(textwrap.dedent(inspect.getsource(body.function))).body
    if not isinstance(tree, ast.FunctionDef) or tree.decorator_list or result == Array:
        raise Untranslatable("only a plain function that returns no array is in the subset")
    arguments, heading = [], []
    for each, kind in zip(inspect.signature(body.function).parameters, kinds, strict=True):
        # Fortran passes by reference, so an argument that is assigned to needs a copy.
        copied = each in assigned(tree.body)
        given = Value(v.fresh(f"{each}_in" if copied else each, body.taken), kind)
        body.variables[each] = body.local(each, kind) if copied else given
        body.lines += [f"{body.variables[each].text} = {given.text}"] * copied
        arguments.append(given.text)
        heading.append(v.declared(given.text, kind, "" if kind == Array else "intent(in)"))
    unit, suffix = "subroutine", ""
    if result is not None:
        body.result = body.local("answer", result)
        unit, suffix = "function", f" result({body.result.text})"
    statements = body.lines + body.block(tree.body)
    if statements[-1:] == ["return"]:
        statements.pop()
    # `recursive` puts variables on the stack, and none has an initial value, which would save it.
    return [
        *[f"! {line}" for line in (ast.get_docstring(tree) or "").split("\n\n") if line],
        f"recursive {unit} {name}({', '.join(arguments)}){suffix}",
        *indented([*heading, *(v.declared(each.text, each.kind) for each in body.locals)]),
        *indented(statements),
        f"end {unit} {name}",
    ]
