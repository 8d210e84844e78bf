# The study for a cluster. docs/reproducibility.md gives its estimated cost.
horizon: 10000
seeds: 200
seeds_per_job: 10
memory_limit_gb: 8
tuning:
  seeds: 4
  gamma: [0.02, 0.1, 0.5, 2.5, 12]
  eta: [0.02, 0.05, 0.15, 0.4, 1.0, 2.5]
bound_horizons: [100, 300, 1000, 3000, 10000]
claim_effort: 4
