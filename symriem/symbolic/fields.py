"""The exact real numbers of a derivation: the rationals, extended by a few square roots."""

import math
from collections.abc import Iterable
from typing import Any

import sympy

from symriem.errors import InputError

MAX_SQUARE_ROOTS = 4


def square_roots(number: Any) -> set[Any] | None:
    """The square roots of integers of which a SymPy number is a rational combination, if it is."""
    parts = {term.as_coeff_Mul(rational=True)[1] for term in sympy.Add.make_args(number)}
    roots = parts - {sympy.S.One}
    is_exact = not number.has(sympy.Float) and all(
        root.is_Pow and root.exp == sympy.S.Half and root.base.is_Integer for root in roots
    )
    return roots if is_exact else None


class Field:
    """The smallest field that holds some numbers for which `square_roots` succeeds."""

    def __init__(self, numbers: Iterable[Any] = ()) -> None:
        generators: list[Any] = []
        radicands = [1]
        roots = {root for number in set(numbers) for root in square_roots(number) or ()}
        for root in sorted(roots, key=lambda root: root.base):
            radicand = int(root.base)
            if all(math.isqrt(radicand * k) ** 2 != radicand * k for k in radicands):
                generators.append(root)
                radicands += [radicand * k for k in radicands]
            if len(generators) > MAX_SQUARE_ROOTS:
                raise InputError(
                    f"the basis and its roots need more than the limit of {MAX_SQUARE_ROOTS} "
                    "independent square roots: choose a basis with rational entries, and a "
                    "cartan_subspace with rational eigenvalues"
                )
        self.domain = sympy.QQ
        self._roots = {1: self.domain.one}
        if generators:
            _, shifts, powers = sympy.primitive_element(generators, ex=True, polys=True)
            self.domain = sympy.QQ.algebraic_field(sum(map(sympy.Mul, shifts, generators)))
            self._roots = {1: self.domain.one}
            for root, coefficients in zip(generators, powers, strict=True):
                element = self.domain(coefficients)
                self._roots |= {int(root.base) * k: element * x for k, x in self._roots.items()}
        self.zero, self.one = self.domain.zero, self.domain.one
        self._numbers: dict[Any, Any] = {}

    def holds(self, number: Any) -> bool:
        """Whether a number for which `square_roots` succeeds is in the field."""
        roots = square_roots(number) or ()
        return all(any((x / sympy.sqrt(k)).is_Rational for k in self._roots) for x in roots)

    def element(self, number: Any) -> Any:
        """Convert from SymPy."""
        if number.is_Rational:
            return self.domain.from_sympy(number)
        if number.is_Add or number.is_Mul:
            parts = map(self.element, number.args)
            return sum(parts, self.zero) if number.is_Add else math.prod(parts, start=self.one)
        for radicand, root in self._roots.items():
            if (ratio := number / sympy.sqrt(radicand)).is_Rational:
                return root * self.element(ratio)
        raise ValueError(f"{number} is not in the field")

    def number(self, element: Any) -> Any:
        """Convert to SymPy."""
        if element not in self._numbers:
            self._numbers[element] = self.domain.to_sympy(element)
        return self._numbers[element]

    def is_positive(self, element: Any) -> bool:
        """Whether an element is above 0 as a real number."""
        return bool(element > 0 if self.domain.is_QQ else self.number(element) > 0)
