"""A baseline that learns nothing."""

from kernelucb.policies.uniform import Uniform
from kernelucb.study.palette import GREY
from kernelucb.study.policies._declaration import built_in_kind

uniform = built_in_kind("Uniform play", GREY, regressor="none", takes_row_numbers=True)(Uniform)
