"""Orthogonal and skew-orthogonal polynomials."""
