#import "layout.typ": *
#let (mean, width, dim, size) = ($hat(mu)$, $hat(sigma)$, $tilde(d)$, $norm(theta^*)$)
#let example = run.example.pairs().map(((key, value)) => (key, said(value))).to-dict()

= Setting <setting>

In each of $T$ rounds, at most $N$ arms are on offer, each with a context $x$. The policy plays one,
and sees its reward, whose mean is $f(x) = phi.alt(x)^top theta^*$ for the features $phi.alt$ of a kernel
$k$ with $k(x, x) <= 1$. By _the norm_ we mean $size$. A round's best arm is the one with the highest mean. The _regret_ $R(T)$ is that arm's reward less the played arm's, summed
over the rounds. The _pseudo-regret_ is the same sum in means. With the Gram matrix $K$ of the
contexts played so far, their rewards $y$, their kernel values $k_x$ with $x$, and a regularisation
$gamma > 0$, kernel ridge regression has the mean and the width
$ mean (x) = k_x^top (K + gamma "Id")^(-1) y, quad
  width (x) = gamma^(-1\/2) sqrt(k(x, x) - k_x^top (K + gamma "Id")^(-1) k_x). $
*KernelUCB* plays the arm with the highest _score_ $mean + eta width$, for an exploration rate $eta$. *SupKernelUCB* takes
$eta = sqrt(2 ln(2 T N \/ delta))$, where $delta$ is the chance of failure that is allowed, and keeps levels $s = 1, 2, dots$, each with its own samples and its
own regression. A round starts at $s = 1$ with every arm alive.

+ If $eta width <= 1 \/ sqrt(T)$ for all live arms, play the best score, and store the outcome nowhere.
+ Else, if $eta width <= 2^(-s)$ for all of them, keep those within $2^(1 - s)$ of the best score, and go
  to level $s + 1$.
+ Else, play a live arm with $eta width > 2^(-s)$, which we call _wide_, and store the outcome in level $s$.

Let $lambda_1 >= lambda_2 >= dots$ be the eigenvalues of the Gram matrix of all $T$ played contexts. The
effective dimension is $dim = min{j >= 1 : j gamma ln T >= sum_(i > j) lambda_i}$, and the information
gain is $I = 1/2 sum_i ln(1 + lambda_i \/ gamma)$. Write $l = max{ln(T \/ (dim gamma) + 1), ln T}$ and
$L = ln(2 T N (1 + ln T) \/ delta)$.

#statement[Theorem 1, as printed in @valko][With probability $1 - delta$, SupKernelUCB has
$ R(T) <= [2 + 2 (1 + sqrt(gamma / (2 L))) size + 8 sqrt((12 + 15 / gamma) l^3) sqrt(2 L)] sqrt(dim T). $]

= A counterexample <counter>

Take the linear kernel, any $gamma > 0$, and two fixed arms. The best has the context $(epsilon, 0)$
and always pays $1$. The other has the context $(0, 1)$ and always pays $1\/2$. For $0 < epsilon <= 1$
every assumption holds: the rewards lie in $[0, 1]$, the contexts have length at most $1$, and $theta^* = (1 \/ epsilon, 1\/2)$.

#statement[Proposition][If $eta >= sqrt(gamma) \/ 2$ and $eta epsilon \/ sqrt(gamma) <= 1\/8$, then
SupKernelUCB never plays the best arm, whichever wide arm it explores. So $R(T) = T \/ 2$.]

_Proof._ Suppose that only the other arm has been played so far. The contexts are orthogonal, so in
every level the best arm has $mean = 0$ and $width = epsilon \/ sqrt(gamma)$. Its score is its
$eta width$, which is at most $1\/8$. In a level that holds $n$ rounds, the other arm's score is
$ n / (2 (n + gamma)) + eta / sqrt(n + gamma)
  = 1/2 + 1 / sqrt(n + gamma) (eta - gamma / (2 sqrt(n + gamma))) >= 1/2. $
Follow the round through the levels $s = 1, 2, 3$. Step~1 plays the higher score, which is the other
arm's. Step~3 needs $eta width > 2^(-s) >= 1\/8$, which the best arm does not have. Step~2 always keeps
the other arm, and at level~3 it keeps only scores of at least $1\/2 - 1\/4$. So the best arm is not played
in these levels, and is not alive beyond them. By induction it is never played. #qed

The played contexts span one direction, so $dim = 1$. Let $gamma = 1$ and $delta = 0.05$. For
$epsilon = 0.01$ the condition holds up to $T =$~#example.last, and the bound is below $T \/ 2$ from
$T =$~#example.first on, so the theorem fails at every horizon between these. (The paper's proof ends by
dividing $delta$ by $1 + ln T$. With that slightly larger $eta$, the range ends at
#example.last_with_smaller_delta.)

For a family of instances that breaks the bound at every large $T$, let
$epsilon = 1 \/ (8 eta)$. Then $size approx 8 eta$ grows only as $sqrt(ln T)$, so the bound is
$O(sqrt(T) ln^2 T)$, while the regret is $T \/ 2$. The instance has to change with $T$: since $eta$
grows without limit, it becomes large enough for any one instance in the end (@corrected). Under a stronger condition on $eta$, and with high probability, the argument also holds for noisy
rewards, as the end of @corrected-proof shows.

*The step that fails.* Valko et al. know that a large norm needs a wider interval, and their
Lemma~1 duly has $(eta (1 + size) + sqrt(gamma) size) width$. But their algorithm still
eliminates by $eta width$, and Lemma~7, which says that the best arm survives, needs the interval that the
algorithm uses. Here the best arm's estimate is off by $1$, while $eta width <= 1\/8$. The error is in the
dependence on $sqrt(gamma) size$. The rate in $T$ and $dim$, the paper's main contribution, holds where that is small, and for the corrected policy.

Where the norm is known, the paper advises $gamma = 1 \/ size$, for a regret of $tilde(O)(sqrt(size dim T))$. That does not escape the error. With that $gamma$, $epsilon \/ sqrt(gamma)$ is about
$sqrt(epsilon)$, so the proposition applies once $size$ is a little over $64 eta^2$. That norm is
$O(ln T)$, so the advice promises $tilde(O)(sqrt(T))$, and the regret is $T \/ 2$.

#claim-figure("theorem_1") <map>

*By simulation.* #for each in run.claims.theorem_1.parts.filter(each => each.verdict == "vacuous") [For
#said(each.part), the bound exceeds $T$ on every instance of @map, so no policy could break it.]
Long horizons are within reach because, while the contexts stay the same, the first wide arm remains
the chosen one for a number of rounds that does not depend on the rewards. We simulate those rounds together,
with one binomial draw, which is exact. @long lists five instances that we built to break the bound. We also ran a plain grid over four kernels (linear, radial basis function or RBF, Matérn, and one that makes all arms orthogonal), the
number of arms, fixed or changing contexts, the norm and $gamma$: #measured("theorem_1", "the grid", "broken") of its
#measured("theorem_1", "the grid", "instances") instances break the bound at $T = 10^15$. A random search, which started from ordinary values and tried
#measured("theorem_1", "all instances", "tried") instances, found one whose regret is #measured("theorem_1", "all instances", "ratio") times the bound in fresh runs.

#figure(from-run(run.tables.counterexamples, gap: 6pt), placement: auto, caption: [Five instances that meet every
assumption, played with rewards of 0 or 1. The printed policy and the corrected one of @corrected are each set against their own bound, and the ratio is the largest of the runs. The
first instance has the contexts and means of the proposition, with $epsilon = 0.01$, and the next two vary it. The fourth has two close arms
with different rewards, and the last has two blocks of rounds with different contexts.]) <long>

= A corrected theorem <corrected>

#block(sticky: true)[The missing term is the bias of ridge regression, which is up to $sqrt(gamma) size$ widths. Assume that]
#{
  set enum(numbering: "(a)")
  block(breakable: false)[
    + the contexts of all $T$ rounds are fixed before play starts (they may be random);
    + given the contexts, each round has a reward for every arm, and these form a vector that is independent of the other
      rounds'; they lie in $[0, 1]$ and have means $f$; and the played arm's is seen before the next round;
    + step~3 chooses among the wide arms by the contexts, its own level's widths, and a random number
      drawn for that round independently of all rewards, and by nothing else;
    + a number $B >= size$ is known.
  ]
}

#statement[Theorem 2][Assume (a) to (d). Let $S = ceil(1/2 log_2 T) + 1$ and $eta_0 = sqrt(1/2 ln(4 T N S \/ delta))$. Run
SupKernelUCB with $eta$ replaced by any $beta >= eta_0 + sqrt(gamma) B$. Then, with probability at least
$1 - delta$,
$ R(T) <= 8 beta sqrt(6 I T) + 2 sqrt(T) + sqrt(2 T ln(2 \/ delta)), quad "and" quad I <= dim l. $]

With the least such $beta$, the regret is $tilde(O)((1 + sqrt(gamma) B) sqrt(dim T))$, with $dim$ taken at
the same $gamma$. That is the paper's rate in $T$ and $dim$, and for $gamma = 1 \/ B <= 1$ its
$tilde(O)(sqrt(B dim T))$ too. It has other constants and logarithms than Theorem~1, and no guarantee for an unknown norm.

@corrected-proof has the proof. It uses only that the rewards lie in one interval of length $1$. The paper allows $[-1, 1]$; such
rewards fit after halving them, which halves $B$ and the regret.

#statement[Corollary][Under (a) to (c), Theorem~1 holds as printed whenever
$sqrt(gamma) size <= eta - eta_0$.]

_Proof._ The printed $eta$ is then an allowed $beta$ for $B = size$. For $T <= 2$ the printed bound exceeds
$T$. For $T >= 3$, both $l >= 1$ and $eta^2 >= 2 ln(2 \/ delta)$. So the corrected bound less $2 sqrt(T)$ is at
most $(8 sqrt(6) + 1) eta sqrt(l dim T)$. The printed bound less $2 sqrt(T)$ is at least
$8 sqrt(12) eta sqrt(l dim T)$, which is larger. #qed

For $T >= 100$, $N >= 2$ and $delta <= 0.05$, that limit lies between #example.safe_share$eta$ and
$eta \/ 2$. Between it and the counterexamples we have no proof either way. Nor have we one for the printed
$eta$ with rewards in $[-1, 1]$. Their noise would call for a rate of $2 eta_0$, which exceeds $eta$.

#let corrected(name, key) = measured("theorem_1_corrected", name, key)
*By simulation.* Theorem~2 faced the same instances and the same search. On the counterexamples and the grid,
#corrected("the listed instances", "broken") of #corrected("the listed instances", "runs") runs break it. A bound above $T$ cannot be broken, so
the telling runs are the #run.corrected_runs.count whose bound is below $T$. There, regret is at most #said(run.corrected_runs.largest) of the bound.
On the worst instance that the search found, regret is #corrected("all instances", "ratio") of the bound, and #corrected("long horizons", "ratio") if the search keeps to $T >= 10^12$.
#if supported("theorem_1_corrected") [The search is able to find violations: it catches uniform play, a policy that is told $1 - r$ for each reward $r$,
and a bound $B$ that is a hundred times too small.]
For a moderate norm, the corrected bound also says something sooner. For 50 random arms, the RBF kernel and $size = 1$, it is below $T$ from
$T =$~#corrected("below T on an ordinary instance", "ours") on, and the printed one from #corrected("below T on an ordinary instance", "printed").
