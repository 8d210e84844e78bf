# The default run. Another config lists only what it changes; see docs/configuration.md.
horizon: 1000
seeds: 30
seeds_per_job: 30
delta: 0.05
memory_limit_gb: 2

datasets:
  - {name: linear_fixed, kind: synthetic, kernel: {kind: linear}, dimension: 5, arms: 50}
  - {name: linear_fresh, kind: synthetic, kernel: {kind: linear}, dimension: 5, arms: 6, fresh: true}
  - {name: subspace, kind: synthetic, kernel: {kind: linear}, dimension: 50, subspace: 4, arms: 6, fresh: true}
  - {name: rbf_fixed, kind: synthetic, kernel: {kind: rbf, length_scale: 0.3}, dimension: 3, arms: 100}
  - {name: rbf_fresh, kind: synthetic, kernel: {kind: rbf, length_scale: 0.3}, dimension: 3, arms: 6, fresh: true}
  - {name: matern_fixed, kind: synthetic, kernel: {kind: matern, length_scale: 0.3, nu: 1.5}, dimension: 3, arms: 100}
  - {name: discontinuous, kind: synthetic, kernel: {kind: rbf, length_scale: 0.2}, dimension: 2, arms: 6, fresh: true, step: true}
  - {name: newsfeed_like, kind: generated_feeds, feeds: 1200}
  - {name: digits, kind: digits}

# The first is the reference of the paired differences.
policies:
  - {name: kernel_ucb, kind: kernel_ucb, tuned: true}
  - {name: gp_ucb_tuned, kind: gp_ucb, tuned: true}
  - {name: sup_kernel_ucb_tuned, kind: sup_kernel_ucb, tuned: true}
  - {name: thompson_sampling, kind: thompson_sampling, tuned: true}
  - {name: square_cb, kind: square_cb, tuned: true}
  - {name: phased_elimination, kind: phased_elimination, tuned: true}
  - {name: greedy, kind: greedy, tuned: true}
  - {name: lin_ucb, kind: lin_ucb, tuned: true}
  - {name: context_free, kind: context_free, tuned: true}
  - {name: auto_kernel_ucb, kind: auto_kernel_ucb}
  - {name: kernel_bandit, kind: kernel_bandit}
  - {name: kernel_ucb_theory, kind: kernel_ucb, gamma: 1}
  - {name: gp_ucb, kind: gp_ucb, gamma: 0.25} # the largest variance of a reward in [0, 1]
  - {name: sup_kernel_ucb, kind: sup_kernel_ucb, gamma: 1}
  - {name: oful, kind: oful, gamma: 0.25, norm_bound: 2, noise: 0.5}
  - {name: igp, kind: igp, norm_bound: 2, noise: 0.5}
  - {name: amm, kind: amm, gamma: 0.25, norm_bound: 2, noise: 0.5}
  - {name: dmm, kind: dmm, gamma: 0.25, norm_bound: 2, noise: 0.5}
  - {name: stay, kind: stay}
  - {name: uniform, kind: uniform}

tuning: # every tuned policy gets these values, and the same number of runs
  screening_runs: 32 # which find four finalists
  seeds: 2 # new ones for each halving of the finalists
  gamma: [0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30]
  eta_over_root_gamma: [0, 0.02, 0.05, 0.1, 0.2, 0.35, 0.6, 1, 1.7, 3, 6]
  length_scale_factor: [0.0625, 0.125, 0.25, 0.5, 1, 2, 4, 8, 16]

horizons: [] # at which to play every policy again, for the slope of its regret
table_width: 229 # points, for LaTeX

sensitivity:
  datasets: [rbf_fixed]
  gamma: [0.01, 0.1, 1, 10]
  eta: [0.03, 0.1, 0.3, 1, 3]

bound_horizons: [30, 100, 300, 1000] # played round by round, on all seeds
long_bound: {horizon: 1_000_000_000_000_000, seeds: 10} # beyond those, the powers of ten that are within reach

claims:
  - theorem_1
  - theorem_1_corrected
  - norm_free_known_gain
  - norm_free
  - norm_free_lower_bound
  - regret_certificate
  - lemmas
  - kernel_trick
  - linear_case
  - gp_ucb_special_case
  - subspace
  - polynomial_decay
  - regret_rate
  - lower_bound
  - gamma_choice
  - independent_levels
  - information_gain
  - agnostic_bound
  - rbf_growth
  - fast_updates
  - newsfeeds
  - matlab_demo
  - flynn_reeb
  - confidence_rules
claim_effort: 1

notebooks: [results, algorithms, theorem]

benchmark_scale: 1

# Labelled tables as bandits. The first is part of the default run, and the target real_tables has the rest.
small_tables:
  tables: [digits, breast_cancer, wine]
  policies: [kernel_bandit, kernel_ucb, lin_ucb]
  horizon: 1000
  seeds: 8
real_tables:
  tables: [adult, covertype, magic, mnist, mushroom, shuttle]
  policies: [kernel_bandit, kernel_ucb, lin_ucb, vowpal_wabbit, boosted_trees, neural]
  horizon: 10000
  seeds: 8
noisy_tables:
  tables: [dna, pendigits, satimage, spambase, adult, covertype, magic, mnist, mushroom, shuttle]
  policies: [kernel_bandit, vowpal_wabbit]
  horizon: 4000
  seeds: 8
ablation:
  tables: [adult, covertype, magic, mnist, mushroom, shuttle]
  policies: [kernel_bandit, plain_encoding, rbf_only, no_metric, no_bonus, no_landmarks, stops_learning]
  horizon: 5000
  seeds: 3

# Tasks on people's feedback. The first is generated, and part of the default run. The target people has the second.
small_people:
  tasks: [front_page, back_catalogue, jokes_8, jokes_90]
  policies: [kernel_bandit, thompson_sampling]
  share: 0.1
  seeds: 4
people:
  tasks: [headline_test, headline_test_with_context, front_page, back_catalogue, jokes_8, jokes_90]
  policies: [kernel_bandit, thompson_sampling, lin_ucb, kernel_ucb, vowpal_wabbit]
  share: 1
  seeds: 12
people_url: https://raw.githubusercontent.com

newsfeeds_readers: [technology, science, economy, food, popular]
newsfeeds_url: https://raw.githubusercontent.com/umbrae/reddit-top-2.5-million/d0efcade504b8ed735a48ddc2b15552fa924c9d9/data
