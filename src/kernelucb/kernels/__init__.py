"""Kernels on dense or sparse contexts. They compose with `+`, `*` and `.on(columns)`."""

from kernelucb.kernels._base import Kernel
from kernelucb.kernels._dot_product import Linear, Polynomial
from kernelucb.kernels._stationary import RBF, Delta, Matern

__all__ = ["RBF", "Delta", "Kernel", "Linear", "Matern", "Polynomial"]
