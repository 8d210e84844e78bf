#import "layout.typ": *
#let (real, noisy) = (run.contests.real_tables, run.contests.noisy_tables)
#let rivals = (
  kernel_ucb: [tuned KernelUCB], lin_ucb: [LinUCB], vowpal_wabbit: [Vowpal Wabbit], boosted_trees: [the trees], neural: [the neural bandit],
)
#let cases(contest, wins) = {
  let found = contest.not_beaten.filter(each => each.wins == wins)
  let tables(policy) = listed(found.filter(each => each.policy == policy).map(each => each.table))
  found.map(each => each.policy).dedup().map(policy => [#rivals.at(policy) on #tables(policy)]).join("; ", last: "; and ")
}

= A learner that tunes itself, on real tables <learner>

*The learner.* KernelBandit keeps a Gaussian process for each action, and plays the highest upper confidence bound.
A number enters as its clipped z-score and as the normal score of its rank, and a category as indicators. The kernel is
a sum of a constant, a linear, an exponential and an RBF term, on coordinates that each have a weight. Whenever the
rewards have grown by half in number, the terms' variances, the noise and the weights are refitted by marginal
likelihood, with priors that hold the weights together under noise. Past 1,000 contexts a regression uses landmarks,
drawn where its errors are large. It has no regret bound. Its constants were chosen on the tables dna, pendigits,
satimage and spambase, and on tuning instances of the datasets of @comparison.

*The benchmark* is that of Zhang et al. @zhang. The shuffled rows of a labelled table are played for #real.rounds rounds,
or until they run out. The classes are the actions, and only the right one pays. Our covertype is a sample of 20,000
rows, and our mnist the test images. The baselines are KernelUCB with the RBF kernel, LinUCB, Vowpal Wabbit's SquareCB,
boosted trees after Nilsson et al. @nilsson, and a neural bandit with one hidden layer. Each gets the learner's encoding, fitted
in advance to all the rows, and the best of 12 settings for each table, found on other seeds. KernelBandit gets no
tuning. These runs are the target `real_tables`, whose committed results are shown here.

#figure(from-run(real.columns), placement: auto, caption: [Mistakes on real tables: the mean of #real.seeds seeds
$plus.minus$ half its 95% interval. The least of each column is bold.]) <mistakes>
#figure(image("real_tables.pdf"), placement: auto, caption: said(run.captions.real_tables)) <mistakes-cost>

*Results.* @mistakes has the mistakes. As a geometric mean over the tables, tuned KernelUCB makes
#real.ratios.kernel_ucb times as many as KernelBandit, the neural bandit #real.ratios.neural times, the trees
#real.ratios.boosted_trees, Vowpal Wabbit #real.ratios.vowpal_wabbit and LinUCB #real.ratios.lin_ucb.
#if cases(real, true) != none [By a paired 95% interval, KernelBandit loses to #cases(real, true).]
#if cases(real, false) != none [The data do not separate it from: #cases(real, false).]
Its cost is in @mistakes-cost: a run takes #real.seconds.kernel_bandit CPU seconds, against
#real.seconds.neural for the neural bandit and #real.seconds.vowpal_wabbit for Vowpal Wabbit.

*Noisy clicks.* We also played #noisy.rounds rounds in which the right class is clicked with probability 0.4, and any other with
0.1. Over those six tables and the four on which the constants were chosen, tuned Vowpal Wabbit picks a wrong class
#noisy.ratios.vowpal_wabbit times as often as KernelBandit.
#if cases(noisy, true) != none [KernelBandit loses to #cases(noisy, true).]

#let parts = run.contests.ablation
*What each part is worth.* We removed one part at a time, for #parts.rounds rounds on #parts.seeds seeds. Without the weights on the coordinates, the learner makes
#parts.ratios.no_metric times the mistakes, and without the ranks in its encoding #parts.ratios.plain_encoding times. The RBF term alone gives
#parts.ratios.rbf_only and greedy play #parts.ratios.no_bonus, so these tables show no gain from the mixture or from the bonus. Without landmarks the ratio is
#parts.ratios.no_landmarks, and a run takes #parts.seconds.no_landmarks CPU seconds in place of #parts.seconds.kernel_bandit. To stop learning after 1,000 rewards, as the published
KernelUCB baseline did, gives #parts.ratios.stops_learning, and #parts.ranges.stops_learning.last() on the worst table.
