"""A baseline that ignores the contexts. Its arms share only a constant."""

from kernelucb.policies.context_free import SharedConstant
from kernelucb.study.palette import PINK
from kernelucb.study.policies._declaration import built_in_kind

context_free = built_in_kind("Context-free UCB", PINK, regressor="none", takes_row_numbers=True)(
    SharedConstant
)
