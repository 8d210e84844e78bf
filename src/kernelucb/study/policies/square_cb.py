"""SquareCB, whose rate is tuned in the place of η, on a grid of as many values."""

from kernelucb.policies.square_cb import SquareCB
from kernelucb.study.palette import INDIGO
from kernelucb.study.policies._declaration import built_in_kind

_RATES = [0.3, 1, 3, 10, 30, 100, 300, 1000, 3000, 10_000, 100_000]

square_cb = built_in_kind("SquareCB", INDIGO, tuned={"rate_scale": _RATES}, takes_row_numbers=True)(
    SquareCB
)
