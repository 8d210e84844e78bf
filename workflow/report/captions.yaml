# One question a figure, and how to read its answer. Each is a Jinja template of the run's facts.
regret_curves: >-
  Do the paper's policies learn? Cumulative pseudo-regret by round: a curve that flattens has found the good arms.
  Lines are means over {{ seeds }} seeds, and bands are their 95% intervals.
ranking: >-
  Which policy should I use? Further left is better. A dot is a policy's pseudo-regret over the
  least on each dataset, as a geometric mean across datasets, with its 95% interval. The tick is
  its worst dataset.
  {% if origins - filled and origins - open %}Filled dots are policies that are tuned or tune themselves.{% endif %}
  {% if some_sit_out %}A policy that cannot play every dataset counts only those that it plays, and is marked with their number.{% endif %}
cost: >-
  What does a policy cost? A run's median CPU time in this study, over that of {{ reference }}. A dot is the geometric mean
  across the datasets{% if some_sit_out %} that both play{% endif %}, and a bar the range.
  {% if "tuned" in origins %}Tuning is not counted.{% endif %}
  {% if has_own_policies %}On tables and feeds the built-in kernel policies look up their kernel's values, which flatters their time beside yours.{% endif %}
comparison: >-
  Which policy has the least regret on each dataset? Pseudo-regret at the horizon, further left being better.
  {% if origins - filled and origins - open %}Filled dots are policies that are tuned or tune themselves.{% endif %}
  Bars are 95% intervals over seeds that all policies share; the table "paired" has the differences seed by seed.
regret: >-
  How fast does each policy learn? Cumulative pseudo-regret by round: a curve that flattens has
  found the good arms.
  {% if origins - filled and origins - open %}Solid lines are policies that are tuned or tune themselves.{% endif %}
  Bands are 95% intervals over seeds.
sweep: >-
  How much does this setting matter? The result at the horizon for each of its values, as a mean over seeds
  that all values share, with its 95% interval.
  {% if has_regret %}A level line is the first other policy. The sweep's table has the paired differences in regret from the first value.{% endif %}
dataset_sweep: >-
  How much does this setting of the dataset matter? Each policy's pseudo-regret at the horizon, as a mean over seeds, with its 95% interval.
  Each value has instances, and any tuning, of its own.
horizons: >-
  How fast does regret grow with the horizon? Each point is a set of runs that knew their horizon{% if "tuned" in origins %},
  with any tuning done again for it{% endif %}. A seed's shorter runs meet the first rounds of its longest. The slope is that of a straight line
  fitted on these axes: 1 for linear regret, and ½ for √T. Bands and brackets are 95% intervals.
bound: >-
  From which horizon does Theorem 1 say something, and how loose is it? No policy can lose more than T, so a bound in the grey region says nothing.
  Each horizon has runs of its own, at γ = 1, and each bound belongs to one policy. The corrected policy is told the norm.
  In each corner is how many times its policy's regret each bound is, at the last horizon.
  Lines are means over {{ seeds }} seeds{% if long_seeds < seeds %}, or {{ long_seeds }} beyond T = {{ spectrum_rounds }}{% endif %}, and bands are their 95% intervals.
spectra: >-
  How many directions do the played contexts really span? The eigenvalues of their Gram matrix,
  from separate runs of {{ "SupKernelUCB" if has_theorem else "uniform play" }} for {{ spectrum_rounds }} rounds{% if has_logs %}, or until a log runs out{% endif %}, with the effective dimension
  at γ = 1. The faster they fall, the smaller it is.
sensitivity: >-
  How much do γ and η matter? KernelUCB's pseudo-regret at the horizon over a grid, darker being
  better, on the reported seeds. Nothing is tuned on this figure.
offline: >-
  Which policy would have earned most on the log's later half, having learnt from the earlier one?
  Doubly robust estimates of the mean reward, further right being better, beside what the logging
  policy earned. These are the built-in policies that can be saved, whichever the run has. Bars are conservative 95% intervals.
replay: >-
  Which policy would have earned most? Its mean reward in the logged rounds where it picked the
  logged action, further right being better. Bars are conservative 95% intervals; if they all
  overlap, the log is too thin to rank the policies.
cost_benchmark: >-
  How long does each method take? CPU seconds with one BLAS thread, on the same stream of arms and
  rewards. The tick is the floor for a method that keeps every score exact.
real_tables: >-
  Which policy makes the fewest mistakes on real tables? Further left is better. A dot is the mean over seeds, with its 95% interval.
cost_real_tables: >-
  Which policy makes the fewest mistakes on real tables, and at what cost? Lower and further left is better.
  A dot is the mean over seeds, with 95% intervals both ways. KernelBandit has no tuning, and the time
  of the others' tuning is not counted.
tables:
  small_tables: each run on scikit-learn's labelled tables, with its mistakes and its CPU time
  small_tables_summary: mistakes on those tables, and their ratio to the first policy's, paired by seed
  small_people: each run on the generated version of the tasks on people's feedback
  small_people_summary: regret on those tasks, and its paired difference from the first policy's
  ranking: each policy's regret over the best one's and the reference's, across datasets
  cost: each policy's CPU time a run, and that over the reference's
  regret_curves: the regret of the paper's policies at the horizon, with 95% intervals
  regret: realised regret and pseudo-regret at the horizon, with 95% intervals
  paired: each policy's pseudo-regret less the reference policy's, seed by seed
  offline: each policy's value on the later half of each log, and its gain over the best constant choice
  replay: the mean reward and the number of matched rounds on each log
  sweep: the result for each value of a setting
  horizons: pseudo-regret at each horizon, its paired growth since the one before, and the fitted slope
  slopes: the exponent with which each policy's regret grows with the horizon
  tuned: the parameters that tuning picked, beside any that the config pinned
  datasets: what each dataset is, how it was read, and why a bound is missing
  sensitivity: KernelUCB's pseudo-regret over γ and η
  bound: the runs that were set against the printed and the corrected bound, the controls included
  bound_summary: the regret of the printed and the corrected SupKernelUCB at each horizon, beside their bounds
  bound_landmarks: the horizons from which SupKernelUCB learns and the bounds are below T, and how loose the bounds stay
  own_bounds: one verdict for each of the config's bounds
  claims: one verdict a claim
  parts: the verdicts of the claims' parts
