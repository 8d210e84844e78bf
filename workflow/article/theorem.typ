#import "layout.typ": *
#let example = run.example.pairs().map(((key, value)) => (key, said(value))).to-dict()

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
$epsilon = 1 \/ (8 eta)$. Then $size approx 8 eta$ grows only as $sqrt(ln T)$, so the bound of @printed is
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
We reach longer horizons as in @measured. @long lists five instances that we built to break the bound. We also ran a plain grid over four kernels (linear, radial basis function or RBF, Matérn, and one that makes all arms orthogonal), the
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
$ R(T) <= 8 beta sqrt(6 I T) + 2 sqrt(T) + sqrt(2 T ln(2 \/ delta)), quad "and" quad I <= dim l. $ <ours>]

With the least such $beta$, the regret is $tilde(O)((1 + sqrt(gamma) B) sqrt(dim T))$, with $dim$ taken at
the same $gamma$. That is the paper's rate in $T$ and $dim$. It gives no guarantee for an unknown norm. We call SupKernelUCB with that $beta$ the _corrected policy_.

@corrected-proof has the proof. It uses only that the rewards lie in one interval of length $1$. The paper allows $[-1, 1]$; such
rewards fit after halving them, which halves $B$ and the regret.

#statement[Corollary 1][Under (a) to (c), Theorem~1 holds as printed whenever
$sqrt(gamma) size <= eta - eta_0$.]

_Proof._ The printed $eta$ is then an allowed $beta$ for $B = size$. For $T <= 2$ the printed bound exceeds
$T$. For $T >= 3$, both $l >= 1$ and $eta^2 >= 2 ln(2 \/ delta)$. So the corrected bound less $2 sqrt(T)$ is at
most $(8 sqrt(6) + 1) eta sqrt(l dim T)$. The printed bound less $2 sqrt(T)$ is at least
$8 sqrt(12) eta sqrt(l dim T)$, which is larger. #qed

For $T >= 100$, $N >= 2$ and $delta <= 0.05$, that limit lies between #example.safe_share$eta$ and
$eta \/ 2$. Between it and the counterexamples we have no proof either way. Nor have we one for the printed
$eta$ with rewards in $[-1, 1]$. Their noise would call for a rate of $2 eta_0$, which exceeds $eta$.

#statement[Corollary 2][Under (a) to (d), and with $gamma <= 1 \/ B$, the corrected policy has the bound of Theorem~1 as printed.]

_Proof._ Again let $T >= 3$, so that $l >= 1$ and $L >= ln 4$. Since $S <= 2 (1 + ln T)$, we have $eta_0^2 <= (L + ln 4) \/ 2 <= L$. Also $sqrt(gamma) B <= 1 \/ sqrt(gamma)$, so
$beta^2 <= L (2 + 2 \/ gamma)$. The first term of @ours is thus at most $8 sqrt((12 + 12 \/ gamma) L l dim T)$, which is at most $1 \/ sqrt(2)$ times the last term of @printed. The third term is at most
$sqrt(2 L T)$, which is under a twentieth of that last term. The second is at most the first term of @printed. #qed

So under (a) to (d), and with the paper's own advice $gamma = 1 \/ B$, the corrected intervals restore the printed bound. *With a constant $gamma$, even a known norm restores only the rate.* Let $gamma = 1$, and take $100 T$ orthogonal arms of length
$sqrt((ln T) \/ T)$, of which one pays $1$ and the others $0$. Every run has $dim = 1$, and the norm is $sqrt(T \/ ln T)$, whichever
arm pays. So the printed bound is $O(T \/ sqrt(ln T))$. But even a policy that is told the norm misses that arm with probability at least $0.99$, for some choice of it. It then loses $T$, which exceeds that bound for large $T$.

#let corrected(name, key) = measured("theorem_1_corrected", name, key)
*By simulation.* Theorem~2 faced the same instances and the same search. On the counterexamples and the grid,
#corrected("the listed instances", "broken") of #corrected("the listed instances", "runs") runs break it. A bound above $T$ cannot be broken, so
the telling runs are the #run.corrected_runs.count whose bound is below $T$. There, regret is at most #said(run.corrected_runs.largest) of the bound.
On the worst instance that the search found, regret is #corrected("all instances", "ratio") of the bound, and #corrected("long horizons", "ratio") if the search keeps to $T >= 10^12$.
#if supported("theorem_1_corrected") [The search is able to find violations: it catches uniform play, a policy that is told $1 - r$ for each reward $r$,
and a bound $B$ that is a hundred times too small.]
A further search compared the two formulas of Corollary~2, for $T$ up to $10^30$ and $B$ up to $10^8$. The corrected bound reached #corrected("within the printed bound for γ ≤ 1/B", "ratio") of the printed one.
