"""Families of spaces indexed by n, under the names that commands and table files use."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from symriem import spaces
from symriem.errors import InputError
from symriem.limits import check_choice
from symriem.spaces import Space

_CONSTRUCTORS: dict[str, Callable[..., Space]] = {
    "spd": spaces.SPD,
    "hpd": spaces.HPD,
    "qpd": spaces.QPD,
    "siegel": spaces.Siegel,
    "siegel-hermitian": partial(spaces.Siegel, beta=2),
    "hyperbolic": spaces.Hyperbolic,
    "toeplitz": spaces.Toeplitz,
    "block-toeplitz": spaces.BlockToeplitz,
    "block-toeplitz-symmetric": partial(spaces.BlockToeplitz, beta=1),
    "unitary": spaces.Unitary,
    **{label: partial(spaces.cartan, label) for label in spaces.CARTAN_LABELS},
}
NAMES = tuple(_CONSTRUCTORS)
_OPTIONS = {
    "unit_det": ("spd", "hpd", "qpd"),
    "blocks": ("block-toeplitz", "block-toeplitz-symmetric"),
    "q": tuple(spaces.GRASSMANNIAN_BETA),
    "excess": tuple(spaces.GRASSMANNIAN_BETA),
}


@dataclass(frozen=True)
class Family:
    """A named family: ``Family("spd")(8)`` is ``SPD(8)``.

    n is the constructor's first argument. For BDI, AIII and CII it is p, with either `q` fixed
    or q = p + `excess`; by default q = p.
    """

    name: str
    unit_det: bool = False
    blocks: int | None = None
    q: int | None = None
    excess: int | None = None

    def __post_init__(self) -> None:
        spelling = {name.lower(): name for name in NAMES}.get(str(self.name).lower(), self.name)
        object.__setattr__(self, "name", check_choice("space", spelling, NAMES))
        for option, names in _OPTIONS.items():
            value = getattr(self, option)
            if value is not None and value is not False and self.name not in names:
                raise InputError(f"{option} applies to {', '.join(names)}, not to {self.name}")
        if self.name in _OPTIONS["blocks"] and self.blocks is None:
            raise InputError(f"{self.name} needs the number of blocks (--blocks)")
        if self.q is not None and self.excess is not None:
            raise InputError("give q or excess, not both")

    def __call__(self, n: int) -> Space:
        """The member of size n."""
        construct = _CONSTRUCTORS[self.name]
        if self.name in _OPTIONS["q"]:
            return construct(n, n + (self.excess or 0) if self.q is None else self.q)
        if self.name in _OPTIONS["blocks"]:
            return construct(n, self.blocks)
        return construct(n, unit_det=True) if self.unit_det else construct(n)
