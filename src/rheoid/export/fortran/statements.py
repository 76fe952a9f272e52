"""Statements, within one function."""

import ast

from rheoid.export.fortran.expressions import Scope
from rheoid.export.fortran.layout import indented
from rheoid.export.fortran.values import Untranslatable, Value
from rheoid.measurements import Array


class Body(Scope):
    result: Value | None = None
    line = 1  # of the statement in hand, for a refusal

    def block(self, nodes: list[ast.stmt]) -> list[str]:
        return [line for node in nodes for line in self.apart(self._statement, node)[1]]

    def _statement(self, node: ast.stmt) -> None:
        self.line = node.lineno
        match node:
            case ast.Expr(ast.Constant(str())) | ast.Pass():
                pass
            case ast.Expr(ast.Call() as call):
                done = self.value(call)
                if done.kind is None:
                    self.lines.append(f"call {done.text}")
                else:
                    self.held(done)
            case ast.Assign([target], source) | ast.AnnAssign(target, _, ast.expr() as source):
                self._assign(target, self.value(source))
            case ast.Assign(targets, source):
                shared = self.held(self.value(source))
                for target in targets:
                    self._assign(target, shared)
            case ast.AugAssign(target, operator, source):
                self._assign(target, self.value(ast.BinOp(target, operator, source)))
            case ast.If(test, body, otherwise):
                condition = self.value(test).to(bool)
                self.lines += [f"if ({condition.text}) then", *indented(self.block(body))]
                if otherwise:
                    self.lines += ["else", *indented(self.block(otherwise))]
                self.lines.append("end if")
            case ast.For(ast.Name(name), ast.Call(ast.Name("range"), limits, []), body, []):
                self._loop(name, limits, body)
            case ast.Break():
                self.lines.append("exit")
            case ast.Continue():
                self.lines.append("cycle")
            case ast.Return(None):
                self.lines.append("return")
            case ast.Return(ast.expr() as source) if self.result:
                answer = self.value(source).to(self.result.kind)
                self.lines += [f"{self.result.text} = {answer.text}", "return"]
            case _:
                raise Untranslatable(f"'{ast.unparse(node).splitlines()[0]}' is outside the subset")

    def _assign(self, target: ast.expr, source: Value) -> None:
        match target:
            case ast.Tuple(parts):
                whole = self.held(source.to(len(parts)))
                for k, part in enumerate(parts):
                    self._assign(part, Value(f"{whole.text}({k})", float))
                return
            case ast.Name(name) if name not in self.variables:
                self.variables[name] = self.local(name, source.kind)
            case ast.Name(name) if self.variables[name].kind != Array:
                pass
            case ast.Subscript(whole_array) if self.value(whole_array).kind == Array:
                pass
            case _:
                raise Untranslatable(f"'{ast.unparse(target)}' cannot be assigned to")
        place = self.value(target)
        self.lines.append(f"{place.text} = {source.to(place.kind).text}")

    def _loop(self, name: str, limits: list[ast.expr], body: list[ast.stmt]) -> None:
        if name in self.variables or name in assigned(body):
            raise Untranslatable(f"the counter {name} is also assigned to")
        start, stop, *by = [ast.Constant(0), *limits] if len(limits) == 1 else limits
        stride = self.value(by[0]).text if by else "1"
        if not stride.lstrip("-").isdigit():
            raise Untranslatable("a range's step must be written as a number")
        last = ast.BinOp(stop, ast.Add() if int(stride) < 0 else ast.Sub(), ast.Constant(1))
        span = [self.value(end).to(int).text for end in (start, last)] + [stride] * len(by)
        self.variables[name] = self.local(name, int)
        self.lines.append(f"do {self.variables[name].text} = {', '.join(span)}")
        self.lines += [*indented(self.block(body)), "end do"]
        del self.variables[name]  # Fortran leaves it one further on than Python does


def assigned(nodes: list[ast.stmt]) -> set[str]:
    return {
        each.id
        for node in nodes
        for each in ast.walk(node)
        if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Store)
    }
