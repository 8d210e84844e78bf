#import "layout.typ": *
#let (real, noisy) = (run.contests.real_tables, run.contests.noisy_tables)
#let rivals = (
  kernel_ucb: [tuned KernelUCB], lin_ucb: [LinUCB], vowpal_wabbit: [Vowpal Wabbit], boosted_trees: [the trees], neural: [the neural bandit],
)
#let cases(contest, wins) = {
  let found = contest.not_beaten.filter(each => each.wins == wins)
  let tables(policy) = listed(found.filter(each => each.policy == policy).map(each => each.table))
  let word = if wins [to] else [from]
  found.map(each => each.policy).dedup().map(policy => [#word #rivals.at(policy) on #tables(policy)]).join("; ", last: "; and ")
}

= A learner that tunes itself, on real tables <learner>

*The learner.* KernelBandit is our own policy. The paper's method is the baseline "tuned KernelUCB". KernelBandit has a Gaussian process with a part that all actions share, and a part of each action's own. It plays the highest mean plus a _bonus_, which follows from the posterior and from the rounds that are left to profit.
It encodes a column of numbers twice, by their z-scores and by their ranks, and a column of categories by indicators. Each of these coordinates has a weight, and the kernel is
a sum of a constant, a linear, an exponential and an RBF term on the weighted coordinates. As the
rewards grow in number, the encoding is fitted again to the rows seen so far. The terms' variances, the noise and the weights are then set to maximise the marginal
likelihood, times a prior that keeps the weights similar. Past 1,000 contexts, a regression is approximated through at most 1,000 of them, its _landmarks_, which are
drawn mostly where its errors are large. Where the arms have contexts of their own, as in most of @comparison, it fits a single regression for all of them, as AutoKernelUCB always does. We have no regret bound for either. Their constants were chosen on ten other tables, and on tuning instances of the datasets of @comparison.
The six tables below were played on a few seeds that are not reported, before the last constants were set.

*The benchmark* is that of Zhang et al. @zhang. The shuffled rows of a labelled table are played for #real.rounds rounds,
or until they run out. The classes are the actions, and only the right one pays. The table mnist is by LeCun, Cortes and Burges, and the others are from the UCI Machine Learning Repository. Our covertype is a sample of 20,000
rows, and our mnist the test images. The baselines are KernelUCB with the RBF kernel, LinUCB, SquareCB in the library Vowpal Wabbit @bietti,
boosted trees after Nilsson et al. @nilsson, and a neural bandit with one hidden layer (Neural UCB). Each gets the learner's encoding, fitted
in advance to all the rows, and settings for each table from a search of 65 runs on other seeds. KernelBandit gets no
tuning. These runs take hours, so their results are stored with the code, and are read from there.

#figure(from-run(real.columns), placement: auto, caption: [Mistakes on real tables: the mean of #real.seeds seeds
$plus.minus$ half its 95% interval. The least of each column is bold.]) <mistakes>
#figure(image("cost_real_tables.pdf"), placement: auto, caption: said(run.captions.cost_real_tables)) <mistakes-cost>

*Results.* @mistakes has the mistakes. As a geometric mean over the tables, tuned KernelUCB makes
#real.ratios.kernel_ucb times as many as KernelBandit, the neural bandit #real.ratios.neural times, the trees
#real.ratios.boosted_trees, Vowpal Wabbit #real.ratios.vowpal_wabbit and LinUCB #real.ratios.lin_ucb.
#if cases(real, true) != none [By a paired 95% interval, KernelBandit loses #cases(real, true).]
#if cases(real, false) != none [The data do not separate it #cases(real, false).]
Its cost is in @mistakes-cost. As a geometric mean, a run takes #real.seconds.kernel_bandit CPU seconds, against
#real.seconds.neural for the neural bandit and #real.seconds.vowpal_wabbit for Vowpal Wabbit.

*Noisy clicks.* We also played #noisy.rounds rounds in which the right class is clicked with probability 0.4, and any other with
0.1. Over those six tables and four of those on which its constants were chosen, tuned Vowpal Wabbit picks a wrong class
#noisy.ratios.vowpal_wabbit times as often as KernelBandit.
#if cases(noisy, true) != none [KernelBandit loses #cases(noisy, true).]

#let parts = run.contests.ablation
*What each part is worth.* On the six tables we removed one part at a time, for #parts.rounds rounds on #parts.seeds seeds. Without the weights on the coordinates, the learner makes
#parts.ratios.no_metric times the mistakes, and without the ranks in its encoding #parts.ratios.plain_encoding times. The RBF term alone gives
#parts.ratios.rbf_only, and greedy play, with no bonus, #parts.ratios.no_bonus. To stop learning after 1,000 rewards, as the published
KernelUCB baseline did, gives #parts.ratios.stops_learning, and #parts.ranges.stops_learning.last() on the worst table.
Exact regression, without landmarks, gives #parts.ratios.no_landmarks, and takes #parts.seconds.no_landmarks CPU seconds in place of #parts.seconds.kernel_bandit. At this horizon, though, many actions never need landmarks.
