"""Kernels on dense or sparse contexts. They compose with `+`, `*` and `.on(columns)`."""

from kernelucb.kernels._base import Kernel
from kernelucb.kernels._standard import RBF, Delta, Linear, Matern, Polynomial

__all__ = ["RBF", "Delta", "Kernel", "Linear", "Matern", "Polynomial"]
