"""Formulas of the inputs, as users write them.

Python's parser reads the text, and nothing executes it: its tree is turned into one of the few
operations below, which NumPy applies to columns.
"""

import ast
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any, Self

import numpy as np

from limen_core.arrays import Array
from limen_core.fast import cached_property

# A number, an input's name, or an operation followed by its operands.
Node = float | str | tuple[Any, ...]
_Read = Callable[[ast.expr], Node]

_DEPTH = 100  # enough for a sum over every input


def _equal(a: Array, b: Array) -> Any:
    """So that 0.1 + 0.2 is 0.3."""
    return np.abs(a - b) <= 1e-13 * np.minimum(np.abs(a), np.abs(b))


_FUNCTIONS: dict[str, Callable[..., Any]] = {
    name: getattr(np, name) for name in ("abs", "sqrt", "exp", "log", "log10", "floor", "ceil")
}
_FUNCTIONS |= {name: getattr(np, name) for name in ("sin", "cos", "tan", "tanh", "radians")}
_FUNCTIONS |= {"asin": np.arcsin, "acos": np.arccos, "atan": np.arctan}
_FOLDS = {"min": np.minimum, "max": np.maximum, "hypot": np.hypot}
_ARITHMETIC = {"Add": np.add, "Sub": np.subtract, "Mult": np.multiply, "Div": np.divide}
_ARITHMETIC |= {"Pow": np.power, "Mod": np.mod}
_COMPARISONS: dict[str, Callable[..., Any]] = {
    "Eq": _equal,
    "NotEq": lambda a, b: ~_equal(a, b),
    "LtE": lambda a, b: (a < b) | _equal(a, b),
    "GtE": lambda a, b: (a > b) | _equal(a, b),
    "Lt": lambda a, b: (a < b) & ~_equal(a, b),
    "Gt": lambda a, b: (a > b) & ~_equal(a, b),
}
_LOGIC = {"And": np.logical_and, "Or": np.logical_or, "Not": np.logical_not}
_OPERATIONS = {**_FUNCTIONS, **_FOLDS, **_ARITHMETIC, **_COMPARISONS, **_LOGIC, "If": np.where}
_WORDS = re.compile(r"""`([^`]+)`|"[^"]*"|'[^']*'|(?<![\w.])([^\W\d]\w*)|\^""")
_SIGNS = str.maketrans({"≤": "<=", "≥": ">=", "−": "-", "×": "*", "·": "*"})


class FormulaError(ValueError):
    """Its message says what is wrong with the text."""


@dataclass(frozen=True)
class Linear:
    """constant + Σ coefficient · input"""

    coefficients: dict[str, float]
    constant: float

    def plus(self, other: Self, factor: float) -> Self:
        added = {n: self.coefficients.get(n, 0) + factor * c for n, c in other.coefficients.items()}
        return type(self)(self.coefficients | added, self.constant + factor * other.constant)


@dataclass(frozen=True)
class Formula:
    """A number or a condition that is computed from named inputs."""

    text: str
    tree: Node

    @classmethod
    def parse(cls, text: str, inputs: Mapping[str, Sequence[str]], *, condition: bool) -> Self:
        """`inputs` has each name, with its categories if it has any."""
        reader = _Reader(inputs)
        try:
            source = _WORDS.sub(reader.alias, text).translate(_SIGNS).strip()
            return cls(text, reader.read(ast.parse(source, mode="eval").body, condition, 0))
        except FormulaError:
            raise
        except (SyntaxError, ValueError, OverflowError, RecursionError, MemoryError):
            raise FormulaError(
                "this is not a formula. Write == for equality, * for a product, and a name that "
                "has spaces or signs in `backquotes`"
            ) from None

    def __call__(self, names: Sequence[str], x: Array) -> Array:
        """At x (m, names). A condition gives 1 or 0, and what is undefined gives NaN or 0."""
        with np.errstate(all="ignore"):
            return np.full(len(x), _value(self.tree, dict(zip(names, x.T, strict=True))), float)

    @cached_property
    def names(self) -> set[str]:
        """Of the inputs that it uses."""
        return _names(self.tree)

    @property
    def parts(self) -> list[Self]:
        """The conditions that must all hold."""
        match self.tree:
            case ("And", *trees):
                return [part for tree in trees for part in type(self)(self.text, tree).parts]
        return [self]

    @property
    def is_equality(self) -> bool:
        return isinstance(self.tree, tuple) and self.tree[0] == "Eq"

    @cached_property
    def linear(self) -> Linear | None:
        """For a linear comparison, what it says is 0, or is at most 0."""
        match self.tree:
            case ("Eq" | "LtE" | "Lt", left, right) | ("GtE" | "Gt", right, left):
                return _linear(("Sub", left, right))
        return None


def written(name: str) -> str:
    """An input's name as it stands in a formula."""
    return name if re.fullmatch(r"[^\W\d]\w*", name) else f"`{name}`"


@dataclass(frozen=True)
class _Reader:
    inputs: Mapping[str, Sequence[str]]

    @cached_property
    def _aliases(self) -> dict[str, str]:
        """Names such as `yield` and `µ` would not survive the parser."""
        return {f"input_{j}_": name for j, name in enumerate(self.inputs)}

    def alias(self, found: re.Match[str]) -> str:
        if (name := found[1] or found[2]) is None:
            return "**" if found[0] == "^" else found[0]
        called = found.string[found.end() :].lstrip().startswith("(")
        if name in self.inputs and not (called and name in _OPERATIONS):
            return f" input_{list(self.inputs).index(name)}_ "
        if name in (*_FUNCTIONS, *_FOLDS, "pi", "and", "or", "not", "if", "else"):
            return name
        kind, known = ("function", [*_FUNCTIONS, *_FOLDS]) if called else ("input", self.inputs)
        raise FormulaError(f"there is no {kind} {name!r}. The {kind}s are {', '.join(known)}")

    def read(self, node: ast.expr, condition: bool, depth: int) -> Node:
        if depth > _DEPTH:
            raise FormulaError(f"it is nested more than {_DEPTH} deep")
        number, test = (partial(self.read, condition=c, depth=depth + 1) for c in (False, True))
        if condition != (isinstance(node, ast.Compare | ast.BoolOp) or _is_negation(node)):
            wanted = "a condition, such as a <= 2 * b," if condition else "a number"
            raise FormulaError(f"{wanted} is needed where it has something else")
        tree = (self._condition if condition else self._number)(node, number, test)
        if tree is None:
            raise FormulaError("it may hold only numbers, inputs, arithmetic and functions")
        return tree

    def _number(self, node: ast.expr, number: _Read, test: _Read) -> Node | None:
        match node:
            case ast.Constant(int() | float() as value):
                return float(value)
            case ast.Name("pi"):
                return np.pi
            case ast.Name(alias) if name := self._aliases.get(alias):
                if categories := self.inputs[name]:
                    example = f'{written(name)} == "{categories[0]}"'
                    raise FormulaError(f"{name!r} is no number. Compare it, as in {example}")
                return name
            case ast.UnaryOp(ast.USub() | ast.UAdd() as sign, operand):
                return "Mult", -1.0 if isinstance(sign, ast.USub) else 1.0, number(operand)
            case ast.BinOp(left, operator, right) if _kind(operator) in _ARITHMETIC:
                return _kind(operator), number(left), number(right)
            case ast.IfExp(condition, body, otherwise):
                return "If", test(condition), number(body), number(otherwise)
            case ast.Call(ast.Name(name), [_, *more] as arguments, []):
                known = name in (_FOLDS if more else _FUNCTIONS)
                return (name, *map(number, arguments)) if known else None
        return None

    def _condition(self, node: ast.expr, number: _Read, test: _Read) -> Node | None:
        match node:
            case ast.UnaryOp(_, operand):
                return "Not", test(operand)
            case ast.BoolOp(word, values):
                return _kind(word), *map(test, values)
            case ast.Compare(
                ast.Name(alias), [ast.Eq() | ast.NotEq() as sign], [ast.Constant(str() as category)]
            ):
                name = self._aliases.get(alias, alias)
                if category not in self.inputs.get(name, ()):
                    raise FormulaError(f"{category!r} is not a category of {name!r}")
                return _kind(sign), name, float(self.inputs[name].index(category))
            case ast.Compare(left, signs, rest) if set(map(_kind, signs)) <= _COMPARISONS.keys():
                sides = list(map(number, [left, *rest]))
                return "And", *zip(map(_kind, signs), sides, sides[1:], strict=False)
        return None


def _is_negation(node: ast.expr) -> bool:
    return isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not)


def _kind(operator: ast.AST) -> str:
    return type(operator).__name__


def _value(tree: Node, columns: Mapping[str, Array]) -> Any:
    if not isinstance(tree, tuple):
        return columns[tree] if isinstance(tree, str) else np.float64(tree)
    operation: Any = _OPERATIONS[tree[0]]
    operands = [_value(operand, columns) for operand in tree[1:]]
    folded = tree[0] in (*_FOLDS, "And", "Or")
    return reduce(operation, operands) if folded else operation(*operands)


def _names(tree: Node) -> set[str]:
    if isinstance(tree, tuple):
        return {name for operand in tree[1:] for name in _names(operand)}
    return {tree} if isinstance(tree, str) else set()


def _linear(tree: Node) -> Linear | None:
    if isinstance(tree, str):
        return Linear({tree: 1.0}, 0.0)
    if not (isinstance(tree, tuple) and _names(tree)):
        with np.errstate(all="ignore"):
            return Linear({}, value) if np.isfinite(value := float(_value(tree, {}))) else None
    match tree[0], *map(_linear, tree[1:]):
        case ("Add" | "Sub" as operation, Linear() as a, Linear() as b):
            return a.plus(b, 1 if operation == "Add" else -1)
        case ("Mult", Linear() as a, Linear() as b) if not (a.coefficients and b.coefficients):
            varying, factor = (a, b) if a.coefficients else (b, a)
            return Linear({}, 0.0).plus(varying, factor.constant)
        case ("Div", Linear() as a, Linear() as b) if b.constant and not b.coefficients:
            return Linear({}, 0.0).plus(a, 1 / b.constant)
    return None
