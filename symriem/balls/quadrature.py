"""Proved Gauss–Legendre quadrature."""

from collections.abc import Callable

from flint import acb, arb


def integrate(integrand: Callable[[acb, bool], acb], lower: arb, upper: arb) -> arb:
    """Enclose a real integral, to about the working precision relative to its value.

    When its second argument is true, `integrand` must be finite only on balls on which it is
    holomorphic.
    """
    try:
        return acb.integral(integrand, lower, upper, abs_tol=arb(0), eval_limit=10**7).real
    except SystemError as wrapper:  # FLINT reports Ctrl-C and other exceptions in this form.
        cause: BaseException = wrapper
        while isinstance(cause, SystemError) and cause.__cause__:
            cause = cause.__cause__
        raise cause from None
