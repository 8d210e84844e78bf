#import "layout.typ": *

= The proof of Theorem 2 <corrected-proof>

Parts 1 to 3 and 6 follow the paper, which follows @chu. What differs is the bias term in
$beta$, the count in part~4, and the sum in part~5. Condition on the contexts, and on the rounds' random
numbers, which by (c) leaves the rewards as they were. Since $2^(-S) < 1 \/ sqrt(T)$, no round goes beyond level $S$.

_1. A level's rewards are independent, given the earlier levels._ Whether a round reaches level $s$, and
with which arms alive, depends on what the levels before $s$ hold. Whether it is then stored there, and
for which arm, depends on level $s$'s widths, and so on its earlier contexts but not on its rewards. So
reveal the rewards level by level, for all $T$ rounds at once. The rounds and arms of level~1 are fixed.
Those of level $s$ are fixed once the rewards of the earlier levels are revealed, and none of them is a
revealed round. No reward that is still hidden has any part in that choice. So by (b), level $s$'s rewards
are still independent, with means $f$.

_2. Every interval holds._ Fix a round, an arm with features $phi.alt$, and a level. Let $Phi$ and $y$ be
what the level holds before that round, and $C = Phi^top Phi + gamma "Id"$, so that
$width^2 = phi.alt^top C^(-1) phi.alt$. Then
$ mean - f = w^top (y - Phi theta^*) - gamma phi.alt^top C^(-1) theta^*, quad "with" w = Phi C^(-1) phi.alt. $
The weights have $norm(w)^2 = phi.alt^top C^(-1) Phi^top Phi C^(-1) phi.alt <= width^2$. By part~1 and
Hoeffding's inequality, the first term exceeds $eta_0 width$ in size with probability at most
$2 exp(-2 eta_0^2) = delta \/ (2 T N S)$. By Cauchy–Schwarz and $C succ.eq gamma "Id"$, the second is at
most $sqrt(gamma) B width$. There are $T N S$ such triples, so with probability at least $1 - delta \/ 2$ all
of them have $abs(mean - f) <= beta width$. From here on, assume so. Then each score
$u = mean + beta width$ has $f <= u <= f + 2 beta width$.

_3. Live arms are good._ Let $a^*$ be the round's best arm, and suppose that it is alive at level $s$. If
step~2 applies there, every live arm has $beta width <= 2^(-s)$, so
$u(a) <= f(a) + 2^(1 - s) <= u(a^*) + 2^(1 - s)$, and $a^*$ is kept. Any arm that is kept has
$ f(a) >= u(a) - 2^(1 - s) >= u(a^*) - 2 dot 2^(1 - s) >= f(a^*) - 2^(2 - s). $
So $a^*$ is alive at every level, and an arm alive at level $s$ is within $2^(3 - s)$ of it. (At level~1 that
is so because means lie in $[0, 1]$.) If step~1 applies, the arm that it plays has
$f(a) >= u(a) - 2 \/ sqrt(T) >= f(a^*) - 2 \/ sqrt(T)$. All such rounds together lose at most $2 sqrt(T)$ in
the mean.

_4. A level holds few rounds._ Let level $s$ end with $psi_s$ rounds. Each had
$width^2 > v = 4^(-s) \/ beta^2$ when it was stored, and multiplied the level's $det("Id" + K \/ gamma)$ by
$1 + width^2$. As $1 \/ ln(1 + v) <= 1 \/ v + 1\/2$, $psi_s$ is at most $4^s beta^2 + 1\/2$ times that log-determinant.
The level's contexts are among the $T$ played ones, so $psi_s <= 2 I (4^s beta^2 + 1\/2)$.

_5. The sum over levels._ By part~3 the stored rounds lose at most $8 sum_s q_s$ in the mean, where
$q_s = 2^(-s) psi_s$. By part~4, $q_s <= 2 I (2^s beta^2 + 2^(-s) \/ 2)$. Summing the geometric series, and as
$beta^2 >= eta_0^2 > 1\/4$,
$ q_s + 2 sum_(j < s) q_j <= 2 I ((3 dot 2^s - 4) beta^2 + 1) <= 6 I beta^2 2^s. $
Hence $(sum_s q_s)^2 = sum_s q_s (q_s + 2 sum_(j < s) q_j) <= 6 I beta^2 sum_s psi_s <= 6 I beta^2 T$, which
gives the bound's first term.

_6. From means to rewards._ A round's regret lies in $[-1, 1]$, and given the past its mean is
$f(a^*) - f(a)$. By the Azuma–Hoeffding inequality, $R(T)$ exceeds the sum of these means by more than
$sqrt(2 T ln(2 \/ delta))$ with probability at most $delta \/ 2$. With the $delta \/ 2$ of part~2, this proves the
bound.

_7. The information gain._ As $k(x, x) <= 1$, the eigenvalues sum to at most $T$. By concavity the first
$dim$ terms of $2 I$ sum to at most $dim ln(1 + T \/ (dim gamma))$. The others sum to at most
$sum_(i > dim) lambda_i \/ gamma <= dim ln T$. So $I <= dim l$. #qed

*The counterexample with noise.* Let the two arms of @counter pay $0$ or $1$, with the same means, and let $eta >= eta_0 + sqrt(gamma) \/ 2$.
The worse arm's bias is $gamma \/ (2 (n + gamma)) <= sqrt(gamma) width \/ 2$. By part~2, which needs the rewards to be bounded, its
noise is at most $eta_0 width$ with probability $1 - delta \/ 2$. So its score stays at least $1\/2$, and the proposition's
argument applies.
