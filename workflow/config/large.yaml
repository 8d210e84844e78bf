# The study for a cluster. docs/reproducibility.md gives its estimated cost.
horizon: 10000
seeds: 200
seeds_per_job: 10
memory_limit_gb: 20
tuning: {screening_runs: 96, seeds: 4}
bound_horizons: [100, 300, 1000, 3000, 10000]
long_bound: {seeds: 200}
claim_effort: 4
