#import "layout.typ": *
#let (config, tuning) = (run.config, run.tuning)
#let gammas = config.policies.filter(
  policy => not policy.at("tuned", default: false) and "eta" not in policy and ":" not in policy.kind
).map(policy => policy.at("gamma", default: none)).filter(value => type(value) in (int, float)).dedup().map(str)
#let searched(key, words) = if key in tuning.ranges {
  let (low, high, count) = tuning.ranges.at(key)
  ([#words (#count values from #said(low) to #said(high))],)
} else { () }

= How the policies compare <comparison>

== Protocol

*Policies.*
#if plays("kernel_ucb", "sup_kernel_ucb", "gp_ucb") [@setting has the paper's own, and GP-UCB.]
#if run.kinds.any(kind => ":" in kind) [This run also has policies of its own, which are not described here.]
#let rules = (oful: [OFUL @abbasi], igp: [IGP-UCB @chowdhury], amm: [AMM-UCB @flynn], dmm: [DMM-UCB @flynn]).pairs().filter(((kind, _)) => plays(kind))
#if rules.len() > 0 [The _confidence rules_ #listed(rules.map(pair => pair.last())) set their intervals from the data, given the noise's scale and a bound $B$ on the norm.]
#if plays("thompson_sampling") [Thompson sampling @chowdhury plays the best arm of one joint draw from the
posterior.]
#if plays("square_cb") [SquareCB @foster plays an arm the less often the further its estimate is behind.]
#if plays("phased_elimination") [Phased elimination @li explores in a few batches, and needs fixed arms.]
#if plays("lin_ucb") [LinUCB @chu is KernelUCB with the linear kernel.]
#if plays("greedy") [Greedy has $eta = 0$.]
#if plays("context_free") [The context-free UCB ignores the contexts.]
#if plays("stay") [One baseline stays with an arm until its first reward of $0$, and then picks a new one at random.]
#if plays("auto_kernel_ucb") [AutoKernelUCB is ours: it is KernelUCB with a kernel that is fitted to the rewards, as in @learner. It is not told the
dataset's kernel, and has no guarantee.]
#if plays("kernel_bandit") [KernelBandit, the learner of @learner, needs actions that keep their identity, so it plays only the datasets whose arms are fixed or are
classes.]

Every policy that takes a kernel gets $(1 + k) \/ 2$#if plays("lin_ucb") [, LinUCB included], so each can learn a constant, from a
prior mean of zero. #if run.comparison.policies.values().any(each => each.parameters == "theory") [A policy with _theory's settings_ is not tuned. It keeps the dataset's kernel and a fixed $gamma$#if gammas.len() > 0 [ (#gammas.join(", ", last: " or "))], and takes $eta$ from a published analysis, with
$delta = #config.delta$. For KernelUCB that is the $eta$ of Theorem~1, and for GP-UCB the schedule for a reward drawn from its Gaussian process.]
#let rule = config.policies.find(policy => "noise" in policy and "norm_bound" in policy)
#if rule != none [The confidence rules are told a noise scale of #rule.noise and $B = #rule.norm_bound$.]

*Data.* @datasets lists the datasets. Each has #config.seeds seeds of #horizon rounds, and a seed draws its own instance wherever
the data are generated. On one seed all policies meet the same arms, and one random number a round decides
every arm's reward, so comparisons are paired. Intervals are Student's $t$ over the seeds. Those of ratios
across datasets come from leaving out one seed at a time.

#let few = {
  let names = run.tables.datasets.first().cells
  let real = names.position(name => name.starts-with("Real feeds"))
  let kept = range(names.len()).filter(row => real == none or row < real)
  run.tables.datasets.map(column => column + (cells: kept.map(row => column.cells.at(row))))
}
#figure(from-run(few), placement: auto, caption: [The datasets. Fixed arms keep their contexts, while fresh contexts are drawn anew in each round.]) <datasets>
// It stands ahead of its text, so as to float to the same page.
#if "ranking" in run.figures [
  #figure(image("ranking.pdf"), placement: auto, caption: [#said(run.captions.ranking)
    #if run.real_feeds [The real feeds here are the first of four repetitions of the task of @feeds with only a few on offer in a round.]]) <ranking>
]

#if tuning.winners > 0 [
  *Tuning.* A tuned policy gets #tuning.runs.map(str).join(" to ", last: " or ") runs on each dataset, on seeds
  that are never reported. The grid covers
  #(searched("gamma", $gamma$) + searched("eta", $eta$) + searched("eta_over_root_gamma", $eta \/ sqrt(gamma)$)
    + searched("length_scale_factor", [a factor on the length scale])).join(", ", last: " and "), as far as the
  policy has them.#if plays("square_cb") [ SquareCB's rate stands in for $eta$.]
  #if run.kinds.any(kind => ":" in kind) [A policy of this run's own may add settings to the grid.]
  #if config.tuning.at("screening_runs", default: 0) > 0 [A Gaussian process over the grid, with a slight
  preference for its middle, screens it for four finalists, and successive halving picks among them.]
  Of the #tuning.winners winners#if run.real_feeds [ here and in the first repetition of @feeds], #tuning.on_an_edge lie on an edge of the grid, not counting $eta = 0$, which is a natural limit.
]

== Results

#let policies = run.comparison.policies
#let reference = policies.at(run.comparison.reference, default: none)
#let with(settings) = policies.values().filter(each => each.parameters == settings)
#if "ranking" in run.figures [
  @ranking sums up the comparison, and @by-dataset has each dataset's own figures.
]
#if reference != none and reference.parameters == "tuned" [
  #let level = with("tuned").filter(each => each.is_level and each.datasets == reference.datasets and each != reference)
  As a geometric mean over #reference.datasets datasets, tuned #reference.label has #said(reference.over_best) times the regret of each dataset's best policy.
  #if level.len() > 0 [By that measure, the data do not separate it from tuned #listed(level.map(each => each.label)).]
  On #run.comparison.lost of the datasets, some other policy beats it by a paired interval. That count rests on one tuning, and is not corrected for the number of comparisons.

  #if with("theory").len() > 1 [
    #let (first, last) = (with("theory").first(), with("theory").last())
    With theory's settings, regret runs from #first.mean times the best, for #first.label, to #last.mean times, for #last.label. Their exploration rates come from published analyses, and nothing of theirs is tuned.#if "uniform" in policies [ For comparison, uniform play has #policies.uniform.mean times the best.]
  ]

  #if "auto_kernel_ucb" in policies [
    #let auto_ucb = policies.auto_kernel_ucb
    A deployed policy has no simulator on which to tune. AutoKernelUCB is not tuned for each dataset, though its constants were partly chosen on #if run.is_usual [these] else [those of the default run]. It has #said(auto_ucb.over_reference) times the regret of tuned #reference.label, or #auto_ucb.worst times on its worst dataset.
    #if run.untuned_on_feeds != none [For the real feeds, see @feeds.]
  ]
]
