"""The exceptions that symriem raises."""


class SymriemError(Exception):
    """Base of every error that symriem raises on purpose."""


class InputError(SymriemError, ValueError):
    """An argument is invalid, or lies past a stated limit."""


class PrecisionError(SymriemError, ArithmeticError):
    """The balls are too wide to prove what was asked."""


class ConvergenceError(SymriemError, RuntimeError):
    """An iteration did not reach its goal."""
