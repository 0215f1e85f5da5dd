"""Proved Gauss–Legendre quadrature."""

from collections.abc import Callable

from flint import acb, arb


def integrate(integrand: Callable[[acb, bool], acb], lower: arb, upper: arb) -> arb:
    """Enclose a real integral, to about the working precision relative to its value.

    When its second argument is true, `integrand` must be finite only on balls on which it is
    holomorphic.
    """
    errors: list[BaseException] = []

    def guarded(z: acb, analytic: bool) -> acb:
        # FLINT would go on calling after an exception, Ctrl-C included. A constant ends it at once.
        try:
            return acb(1) if errors else integrand(z, analytic)
        except BaseException as error:
            errors.append(error)
            return acb(1)

    # The heap takes the worst piece first, so that a narrow peak sets the tolerance for the rest.
    value = acb.integral(guarded, lower, upper, abs_tol=arb(0), eval_limit=10**6, use_heap=True)
    if errors:
        raise errors[0]
    return value.real
