# Every offline rule, at a size that shows only that it runs.
horizon: 60
seeds: 3
datasets:
  - rbf_fixed
  - {name: newsfeed_like, kind: generated_feeds, feeds: 300}
policies: [kernel_ucb, sup_kernel_ucb, gp_ucb, lin_ucb, context_free, uniform]
tuning: {seeds: 1, gamma: [0.5], eta: [0.1, 0.4]}
sensitivity: {gamma: [0.1, 1], eta: [0.1, 1]}
bound_horizons: [20, 60]
claim_effort: 0.02
benchmark_scale: 0.01
