"""Evaluate SymPy expressions on balls by walking the tree: ``lambdify`` would round rationals."""

import functools
import operator
from collections.abc import Callable, Mapping
from typing import Any

import sympy
from flint import acb, arb, fmpq

from symriem.errors import InputError
from symriem.limits import describe

_CONSTANTS: dict[Any, Callable[[], Any]] = {
    sympy.pi: arb.pi,
    sympy.E: arb.const_e,
    sympy.EulerGamma: arb.const_euler,
    sympy.Catalan: arb.const_catalan,
    sympy.GoldenRatio: lambda: (1 + arb(5).sqrt()) / 2,
    sympy.I: lambda: acb(0, 1),
}
_MEROMORPHIC = {
    *("exp", "sin", "cos", "tan", "cot", "sinh", "cosh", "tanh", "coth", "sech", "csch"),
    *("erf", "erfc", "gamma", "zeta"),
}


def _avoids_real(z: acb, allowed: bool) -> bool:
    """Whether z misses a cut that covers the real axis except where `allowed` holds."""
    return allowed or not z.imag.contains(0)


# For each function with a branch cut: FLINT's name, and a test that a ball misses the cut.
_WITH_CUT: dict[str, tuple[str, Callable[[acb], bool]]] = {
    "log": ("log", lambda z: _avoids_real(z, z.real > 0)),
    "loggamma": ("lgamma", lambda z: _avoids_real(z, z.real > 0)),
    "acosh": ("acosh", lambda z: _avoids_real(z, z.real > 1)),
    "asin": ("asin", lambda z: _avoids_real(z, abs(z.real) < 1)),
    "acos": ("acos", lambda z: _avoids_real(z, abs(z.real) < 1)),
    "atanh": ("atanh", lambda z: _avoids_real(z, abs(z.real) < 1)),
    "asinh": ("asinh", lambda z: abs(z.imag) < 1 or not z.real.contains(0)),
    "atan": ("atan", lambda z: abs(z.imag) < 1 or not z.real.contains(0)),
}


def _nan() -> acb:
    return acb(arb.nan(), arb.nan())


def evaluate_complex(expression: Any, values: Mapping[Any, Any], *, analytic: bool = False) -> acb:
    """Enclose an expression at the working precision, with `values` for its symbols.

    `values` may also map whole subexpressions. With `analytic`, the result is finite only if the
    expression is holomorphic on the balls given. A Float means the decimal that it prints as.
    Raises `InputError` for a node that has no ball version.
    """

    def walk(node: Any) -> acb:
        if node in values:
            return acb(values[node])
        if node.is_Rational:
            return acb(fmpq(int(node.p), int(node.q)))
        if node.is_Float:
            return acb(arb(repr(float(node)) if node._prec <= 53 else str(node)))
        if node in _CONSTANTS:
            return acb(_CONSTANTS[node]())
        if node.is_Symbol:
            raise InputError(f"the expression has the unknown symbol {describe(node)}")
        arguments = [walk(argument) for argument in node.args if isinstance(argument, sympy.Expr)]
        if not all(argument.is_finite() for argument in arguments):
            return _nan()
        if node.is_Add or node.is_Mul:
            return functools.reduce(operator.add if node.is_Add else operator.mul, arguments)
        # A constant subexpression is holomorphic even if it sits on a cut.
        return _apply(node, arguments, analytic and not node.is_number)

    return walk(expression)


def _apply(node: Any, arguments: list[acb], analytic: bool) -> acb:
    name = type(node).__name__
    if node.is_Pow:
        base, exponent = arguments
        if node.exp.is_Integer:
            return base ** int(node.exp)
        if node.exp == sympy.S.Half:
            return base.sqrt(analytic=analytic)
        return base.pow(exponent, analytic=analytic)
    if name == "polylog":
        order, z = arguments
        return _nan() if analytic and not _avoids_real(z, z.real < 1) else z.polylog(order)
    if len(node.args) == len(arguments) == 1:
        (z,) = arguments
        if name in _MEROMORPHIC:
            return acb(getattr(z, name)())
        if name in _WITH_CUT:
            method, misses_cut = _WITH_CUT[name]
            return _nan() if analytic and not misses_cut(z) else acb(getattr(z, method)())
        if name == "Abs":
            return z.real_abs(analytic=True) if analytic else acb(abs(z))
    raise InputError(f"cannot evaluate {describe(node)} in ball arithmetic")


def evaluate_real(expression: Any, values: Mapping[Any, Any]) -> arb:
    """Enclose a real expression at the working precision; NaN unless it is provably real."""
    result = evaluate_complex(expression, values)
    return result.real if result.imag.is_zero() else arb.nan()
