#import "layout.typ": *

= What can be had without a known norm <free>

The paper set out to need no bound on the norm, and Theorem~2 gives that up. This section shows what it costs to do without. The policy
is now told nothing of the norm, and (a) to (c) hold. We write $rho = 2 sqrt(T) + sqrt(2 T ln(2 \/ delta))$ for the last two terms of Theorem~2.

== Two policies

The bias is at most $sqrt(gamma) size$ widths, so a smaller $gamma$ shrinks it, at the price of more exploration. A coarse level holds few
rounds, and can afford that price. Both policies are therefore SupKernelUCB with a regularisation $gamma_s <= gamma$ for each level, and a rate
$beta$ in place of $eta$. The information gain $I$ is always taken at $gamma$ itself.

#statement[Theorem 3 (a known worst-case gain)][Let a number $Gamma >= 1$ be known in advance that is at least the information gain of any $T$ of the contexts that can be offered, repeats allowed.
Take $beta = eta_0$, $m_s = floor(2 Gamma (4^s beta^2 + 1\/2)) + 1$ and $gamma_s = gamma \/ max{1, floor(T \/ m_s)}$. Then, with probability at least $1 - delta$,
$ R(T) <= 8 beta sqrt(6 Gamma T) + 2 S sqrt(gamma) size sqrt(8 Gamma T) + rho. $]

#statement[Theorem 4 (nothing known)][Take $beta = sqrt(2 ln(4 T^2 N S \/ delta))$ and $gamma_s = gamma min{1, 2^s beta sqrt(J \/ T)}$, with $J = 1$ at first. After any
round that takes the information gain of the contexts played since the last start above $J$, double $J$, empty all levels and start again.
Then, with probability at least $1 - delta$,
$ R(T) <= 5 [(9 + 20 S) beta + S gamma size^2 \/ beta] sqrt(max{1, I} T) + rho. $]

Theorem~3 is linear in the norm, like Theorem~1, but has the worst-case gain in place of that of the played contexts. Theorem~4 keeps the
played contexts' gain, and so their $dim$, but has the square of the norm. Its constants are loose. @free-proofs has both proofs.

#if has("norm_free") and has("norm_free_known_gain") [
  *By simulation.* On the counterexample of @counter at $T = 10^15$, where the printed policy loses $5 dot 10^14$, the two policies have a median regret of
  #said(run.on_the_counterexample.sup_kernel_ucb_known_gain) and #said(run.on_the_counterexample.sup_kernel_ucb_norm_free) (@map). Each bound also faced all five counterexamples, and a search like that
  of @counter with $T$ from $10^12$ to $10^15$. Among the runs whose bound is below $T$, regret reached #measured("norm_free_known_gain", "runs that could have broken it", "ratio") of the bound of Theorem~3, and
  #measured("norm_free", "runs that could have broken it", "ratio") of that of Theorem~4. So these runs would expose regret as large as the counterexamples', but not an error that is smaller than that slack.
  #if supported("norm_free") and supported("norm_free_known_gain") [The same search does catch the printed policy, and uniform play, breaking each bound.]
]

== In very many dimensions, a bound in $tilde(d)$ needs the square

Could a cleverer policy have both the linear norm and the played contexts' $dim$? At the rate $sqrt(T)$, it could not. The reason is that an arm with a short context adds
almost nothing to $dim$ when it is played, so a policy whose regret is bounded through $dim$ cannot afford to try very many such arms.

#statement[Theorem 5][Fix $T >= 2$, $N$, $gamma$ and $delta < 1\/2$. Suppose that a single policy, which is not told the norm, has for every $b$ a regret $R(T) <= F(b) sqrt(dim T)$, with probability at least $1 - delta$, on every
instance with $N$ arms, the linear kernel on $RR^N$, and $size <= b$. The factor $F$ may depend on $T$, $N$, $gamma$ and $delta$, but not on $dim$. Take any $Delta in (0, 1]$, and put $n_0 = 2 F(1\/2) sqrt(T) \/ Delta$ and $epsilon^2 = gamma ln T \/ (sqrt(2) n_0)$.
If $epsilon <= 1$ and $N - 1 > n_0 (1 - delta) \/ (1 - 2 delta)$, then
$ F(1\/2) F(b) >= (b^2 - 1\/4) gamma ln T \/ sqrt(32) quad "for" quad b^2 = 1\/4 + Delta^2 \/ epsilon^2. $ <floor>]

_Proof._ Take $N$ fixed, orthogonal arms without noise. One has length $1$ and pays $Delta \/ 2$. The other $M = N - 1$ are short: they have length $epsilon$ and pay
$0$. The norm is at most $1\/2$. A run that pulls short arms $n$ times has regret $n Delta \/ 2$. Its eigenvalues other than the largest sum to at most $n epsilon^2$, so
$dim <= max{1, ceil(z \/ sqrt(2))}$ for $z = n \/ n_0$. The policy's bound says that $z^2 <= dim$. That fails for $z > sqrt(2)$, where $z^2 > z \/ sqrt(2) + 1$. For a smaller $z$,
$dim = 1$, and then $z <= 1$. So $n <= n_0$ with probability at least $1 - delta$.

Such a run leaves at least $M - n_0$ short arms untried. By averaging, there is a short arm $a$ for which the event "$n <= n_0$, and $a$ is never tried" has probability at least
$(1 - delta)(1 - n_0 \/ M) > delta$. Now let $a$ pay $Delta$. The norm is then at most $b$, and that event keeps its probability, since its runs see the same rewards as before.
They have $dim = 1$, and regret at least $Delta T \/ 2$. They are too likely for all of them to break the bound, so $F(b) >= Delta sqrt(T) \/ 2$. Multiplying by $F(1\/2)$, and
using $b^2 - 1\/4 = Delta F(1\/2) sqrt(8 T) \/ (gamma ln T)$, gives the claim. #qed

Given enough arms, and as $Delta$ varies, this covers every $b$ with $0 < b^2 - 1\/4 <= F(1\/2) sqrt(8 T) \/ (gamma ln T)$ for which $epsilon <= 1$. If $F(1\/2)$ is only a power of logarithms, as in Theorem~2, then over that range $F(b)$ must grow
as $b^2$, up to logarithms, which is what Theorem~4 has. A policy that is told $b$ needs only $b$ itself, by Theorem~2, so the square is the price in the bound of not knowing the norm. The instance needs a little more than $n_0 = sqrt(32) F(1\/2)^2 T \/ ((b^2 - 1\/4) gamma ln T)$ arms, which the bounds allow, as they have $N$ only in a logarithm.

#if supported("norm_free_lower_bound") [
  #let found = part("norm_free_lower_bound", "a computed instance").numbers
  *A computed instance.* Let $F(b)$ be the factor that Theorem~2 gives to a policy that is told $B = b$, with $I <= dim ln(T + 1)$, $gamma = Delta = 1$ and $delta = 0.05$. Among powers of ten, Theorem~5 first
  rules that factor out at $T =$~#said(found.horizon), for a policy that is not told the norm. There $N =$~#said(found.n_arms) and $b =$~#said(found.theta_norm). A policy that keeps to $F(1\/2)$ on the first instance has, with probability above $delta$, a run on the second with $dim = 1$ and
  a regret of at least #said(found.floor), where $F(b)$ allows #said(found.bound). The price is in the form of the bound. The policy that is told $b$ need not lose less here: it meets its bound by trying many short arms, which makes its $dim$ large.
]

*The RBF kernel.* The argument carries over to the RBF kernel on $RR^N$, with any length scale, for a policy that has the bound on every instance of that kernel with $N$ arms, if $epsilon < 1$ and $Delta < 1$. It then needs $N - 1 > sqrt(2) n_0 (1 - delta) \/ (1 - 2 delta)$, and gives @floor with $8$ in place of $sqrt(32)$.
Put each of the $M$ short arms on an axis of its own, as far from the origin as makes the kernel between any two $1 - epsilon^2$. Put the other arm on the last axis, so far out that its kernel with each of them is $c sqrt(1 - epsilon^2)$ for a $c^2 <= 1 - Delta^2$. For orthonormal
$e_0, dots, e_N$, the short arm $a$ then has the features $sqrt(1 - epsilon^2) e_0 + epsilon e_a$, and the other arm $c e_0 + sqrt(1 - c^2) e_N$. The first instance has $theta^* = Delta e_N \/ (2 sqrt(1 - c^2))$, whose norm is at most $1\/2$, and the second adds
$Delta e_a \/ epsilon$. Outside the span of $e_0$ and $e_N$, the $n$ pulls of short arms add $n epsilon^2$ to the trace, so $dim <= max{2, ceil(z \/ sqrt(2))}$. As before $z <= sqrt(2)$, and so $dim <= 2$ and $F(b) >= Delta sqrt(T \/ 8)$.

Theorem~5 leaves three cases alone. If the features span only $d$ dimensions, as with a few fixed arms, Theorem~3 applies with $Gamma = max{1, d / 2 ln(1 + T \/ (d gamma))}$, and is linear in the norm. For the RBF kernel in a fixed dimension, we have no lower bound.
And we do not know whether a policy that is not told $Gamma$ can have the bound of Theorem~3.
