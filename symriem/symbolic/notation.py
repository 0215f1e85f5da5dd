"""The notation that symbolic results share, so that they combine and look alike."""

from collections.abc import Iterable

import sympy

SIGMA = sympy.Symbol("sigma", positive=True)


def aligned(rows: Iterable[tuple[str, str]]) -> str:
    """Displayed LaTeX, with one line for each pair of a left and a right side."""
    lines = " \\\\\n".join(f"{left} &{right}" for left, right in rows)
    return f"$$\\begin{{aligned}}\n{lines}\n\\end{{aligned}}$$"
