"""Reads a smooth benchmark model into heyoka's expressions, so that both engines solve the same file.

It does what a careful user of heyoka would: whatever depends on parameters alone is worked out beforehand
and passed as one runtime parameter, and small whole powers become products.
"""

import ast
import operator
from pathlib import Path
from typing import Any

import heyoka
import numpy as np

from .common import Array, Columns, read_model

OPERATORS = {ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv,
             ast.Pow: operator.pow}


def varies(value: Any) -> bool:
    """A value is a number, an array with one entry a machine, or an expression that varies along a run."""
    return isinstance(value, heyoka.expression)


class Equations:
    """A model without units whose measures are all `at(end, STATE)`, for the machines in `drawn`."""

    def __init__(self, file: Path, drawn: Columns) -> None:
        model = read_model(file)
        states = model["states"]
        self._signals: dict[str, str] = model.get("signals", {})
        self._known: dict[str, Any] = {**model["parameters"], **drawn, "t": heyoka.time, "pi": np.pi}
        self._known |= {name: heyoka.expression(name) for name in states}
        self._columns: list[Array] = []

        machines = len(next(iter(drawn.values())))
        starts = [self._read(state.get("start", "0")) for state in states.values()]
        self.system = [(self._known[name], self._lift(self._read(state["rate"])))
                       for name, state in states.items()]
        self.starts: Array = np.array([np.broadcast_to(start, machines) for start in starts], dtype=float)
        self.parameters: Array = np.array(self._columns).reshape(-1, machines)
        self.duration = float(model["ensemble"]["duration"])
        self.measured = [list(states).index(measure["is"].removeprefix("at(end, ").removesuffix(")"))
                         for measure in model["measures"].values()]

    def _read(self, text: str) -> Any:
        return self._value(ast.parse(text.replace("^", "**"), mode="eval").body)

    def _lift(self, value: Any) -> Any:
        if varies(value):
            return value
        if np.ndim(value) == 0:
            return heyoka.expression(float(value))
        for index, column in enumerate(self._columns):
            if np.array_equal(column, value):
                return heyoka.par[index]
        self._columns.append(value)
        return heyoka.par[len(self._columns) - 1]

    def _combine(self, kind: type[ast.operator], left: Any, right: Any) -> Any:
        if not varies(left) and not varies(right):
            return OPERATORS[kind](left, right)
        if kind is ast.Div and not varies(right):
            return left * self._lift(1 / right)
        if kind is ast.Pow and isinstance(right, float) and right in (3, 4):
            return left**2.0 * left if right == 3 else (left**2.0) ** 2.0
        return OPERATORS[kind](self._lift(left), self._lift(right))

    def _value(self, node: ast.expr) -> Any:
        if isinstance(node, ast.Constant) and isinstance(node.value, (int, float)):
            return float(node.value)
        if isinstance(node, ast.Name):
            if node.id not in self._known:
                self._known[node.id] = self._read(self._signals[node.id])
            return self._known[node.id]
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
            return -self._value(node.operand)
        if isinstance(node, ast.BinOp):
            return self._combine(type(node.op), self._value(node.left), self._value(node.right))
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
            argument = self._value(node.args[0])
            return getattr(heyoka if varies(argument) else np, node.func.id)(argument)
        raise ValueError(f"a smooth benchmark model cannot hold '{ast.unparse(node)}'")
