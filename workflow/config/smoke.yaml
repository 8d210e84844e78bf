# Every offline rule, at a size that shows only that it runs.
horizon: 60
seeds: 3
datasets:
  - rbf_fixed
  - {name: newsfeed_like, kind: generated_feeds, feeds: 300}
policies: [kernel_ucb, sup_kernel_ucb, gp_ucb, lin_ucb, context_free, auto_kernel_ucb, kernel_bandit, uniform]
tuning: {screening_runs: 2, seeds: 1, gamma: [0.5], eta_over_root_gamma: [0.2, 0.6, 2], length_scale_factor: [0.5, 1]}
sensitivity: {gamma: [0.1, 1], eta: [0.1, 1]}
bound_horizons: [20, 60]
small_tables: {tables: [wine], horizon: 60, seeds: 2}
small_people: {tasks: [front_page], share: 0.01, seeds: 2}
claim_effort: 0.02
benchmark_scale: 0.01
