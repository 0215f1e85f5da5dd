"""Composite Gauss–Legendre rules that also give running integrals."""

import functools
from typing import Any

import numpy as np
from numpy.polynomial import legendre
from numpy.typing import NDArray

Array = NDArray[Any]

PANEL_SIZE = 32


@functools.cache
def _unit_rule() -> tuple[Array, Array, Array]:
    """Nodes and weights on [−1, 1], and Legendre series of the cardinal functions' integrals."""
    nodes, weights = legendre.leggauss(PANEL_SIZE)
    cardinal = np.linalg.inv(legendre.legvander(nodes, PANEL_SIZE - 1))
    return nodes, weights, legendre.legint(cardinal, lbnd=-1)


def panel_rule(edges: Array) -> tuple[Array, Array]:
    """The nodes and weights of the panels between consecutive edges, panel after panel."""
    nodes, weights, _ = _unit_rule()
    half = (edges[1:, None] - edges[:-1, None]) / 2
    return (edges[:-1, None] + half * (nodes + 1)).ravel(), (half * weights).ravel()


def partial_sums(positions: Array) -> Array:
    """The matrix that takes a panel's weighted values to their integral up to each position.

    The panel runs from −1 to 1.
    """
    _, weights, series = _unit_rule()
    matrix: Array = legendre.legvander(positions, PANEL_SIZE) @ series / weights
    return matrix


@functools.cache
def _sums_up_to_nodes() -> Array:
    return partial_sums(_unit_rule()[0])


def running_integral(weighted: Array, start: Array) -> tuple[Array, Array]:
    """`start` plus the integral up to each node, and up to the end of each panel.

    `weighted` holds weight × value, with one row for each node.
    """
    panels = weighted.reshape(-1, PANEL_SIZE, weighted.shape[1])
    totals = panels.sum(axis=1)
    ends = start + totals.cumsum(axis=0)
    running = _sums_up_to_nodes() @ panels
    running += (ends - totals)[:, None]
    return running.reshape(weighted.shape), ends
