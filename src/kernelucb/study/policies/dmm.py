"""DMM-UCB, with theory's settings."""

from kernelucb.policies.dmm_ucb import DMMUCB, MULTIPLES
from kernelucb.study.palette import PURPLE
from kernelucb.study.policies._declaration import built_in_kind

dmm = built_in_kind(
    "DMM-UCB", PURPLE, untuned="theory", regressors=len(MULTIPLES), takes_row_numbers=True
)(DMMUCB)
