"""Phased elimination, on the datasets whose arms are fixed."""

from kernelucb.policies.phased_elimination import PhasedElimination
from kernelucb.study.palette import BROWN
from kernelucb.study.policies._declaration import built_in_kind

phased_elimination = built_in_kind(
    "Phased elimination", BROWN, fixed_arms_only=True, takes_row_numbers=True
)(PhasedElimination)
