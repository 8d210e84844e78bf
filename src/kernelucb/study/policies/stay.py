"""A baseline with no contexts and no settings: stay with an arm until its first dislike."""

from kernelucb.policies.context_free import StayUntilDislike
from kernelucb.study.palette import BLACK
from kernelucb.study.policies._declaration import built_in_kind

stay = built_in_kind(
    "Stay until a dislike", BLACK, regressor="none", fixed_arms_only=True, takes_row_numbers=True
)(StayUntilDislike)
