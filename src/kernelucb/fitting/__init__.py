"""The learner: kernel regression that tunes itself, at a bounded cost.

`learner` keeps the `observations` and decides when to refit. A `fit` holds the rewards' scale, the
`encoding` of contexts and features, and the settings that maximise the `likelihood`. The posterior
has one of the forms in `regressions` and `basis`, and `exploration` ranks the actions by it.
"""
