"""Kernel ridge regression, behind the one interface of `base.Ridge`.

`exact` picks among the exact forms: `dual` for any kernel, `primal` for explicit features,
`actions` for a kernel that keeps actions apart, and `pools` for fixed arms. `dual` keeps a
`posterior`, and scores arms by `direct` solves, or with `lazy_pool` and its `pool_cache`.
`approximate` has the regressors of bounded cost, and `draws` samples from an exact one.
"""
