"""The learner: kernel regression that tunes itself, at a bounded cost.

`learner` keeps the `observations` and decides when to refit. A `fit` holds the rewards' scale, the
contexts' `encoding`, and the kernel's settings that maximise the `likelihood`. The learners in
`actions` rank the actions for a context.
"""
