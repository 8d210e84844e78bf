"""Kernels of the inner product."""

from dataclasses import dataclass

from kernelucb import _checks
from kernelucb._types import Floats, Matrix
from kernelucb.kernels._base import Kernel
from kernelucb.kernels._geometry import inner_products, squared_norms


@dataclass(frozen=True)
class Linear(Kernel):
    """xᵀz."""

    def _matrix(self, X: Matrix, Y: Matrix) -> Floats:
        return inner_products(X, Y)

    def _diag(self, X: Matrix) -> Floats:
        return squared_norms(X)


@dataclass(frozen=True)
class Polynomial(Kernel):
    """(scale · xᵀz + offset) ** degree."""

    degree: int = 2
    offset: float = 1.0
    scale: float = 1.0

    def __post_init__(self) -> None:
        _checks.whole(self.degree, "degree")
        _checks.non_negative(self.offset, "offset")
        _checks.positive(self.scale, "scale")

    def _matrix(self, X: Matrix, Y: Matrix) -> Floats:
        return (self.scale * inner_products(X, Y) + self.offset) ** self.degree

    def _diag(self, X: Matrix) -> Floats:
        return (self.scale * squared_norms(X) + self.offset) ** self.degree
