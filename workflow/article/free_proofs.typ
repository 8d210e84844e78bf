#import "layout.typ": *

= The proofs of Theorems 3 and 4 <free-proofs>

"Part" refers to @corrected-proof. Part~1 holds for any $gamma_s$ that are fixed in advance, and part~2 then shows that the noise in an estimate of level $s$ is at most
$eta_0 width$, and its bias at most $sqrt(gamma_s) size width$. Where step~1 or step~2 applies at level $s$, every live arm has $beta width <= 1 \/ sqrt(T)$ or $beta width <= 2^(-s)$,
respectively. The following takes the place of part~3.

#statement[Lemma][Suppose that wherever step~1 or step~2 applies, every live arm has $abs(mean - f) <= beta width + zeta$. Then an arm that is alive at level $s$ is within
$2^(3 - s) + 2 S zeta$ of the best arm, and one that step~1 plays is within $2 \/ sqrt(T) + 2 S zeta$.]

_Proof._ A score $u$ now has $f - zeta <= u <= f + 2 beta width + zeta$. Let $f^*_s$ be the highest mean among the arms alive at level $s$, and let step~2 apply there. If that arm is dropped, the
highest score exceeds its score by more than $2^(1 - s)$, so the arm with the highest score, which is kept, has $f >= f^*_s - 2 zeta$. In either case $f^*_(s + 1) >= f^*_s - 2 zeta$. As in
part~3, any arm that is kept has $f >= f^*_s - 2^(2 - s) - 2 zeta$, and an arm that step~1 plays has $f >= f^*_s - 2 \/ sqrt(T) - 2 zeta$. Since $f^*_1$ is the best arm's mean, and
there are at most $S$ levels, the claim follows. #qed

_Proof of Theorem 3._ First, $psi_s <= 2 Gamma (4^s beta^2 + 1\/2)$, that is, $psi_s < m_s$. If $m_s > T$, then $gamma_s = gamma$, and this is part~4. Otherwise let $c = floor(T \/ m_s)$, and suppose that
the level reaches $m_s$ rounds. Their contexts have the same log-determinant at $gamma \/ c$ as they have at $gamma$ when each is repeated $c$ times. Those are at most $T$ contexts, so it is
at most $2 Gamma$, and the count of part~4 gives $m_s <= 2 Gamma (4^s beta^2 + 1\/2)$, which is false. So part~5 holds with $Gamma$ for $I$.

Second, the bias. Since $Gamma >= 1$ and $4^s beta^2 >= 1$, we have $m_s <= 4 Gamma 4^s beta^2$, and so $gamma_s <= 2 gamma m_s \/ T <= 8 gamma Gamma 4^s beta^2 \/ T$. At step~2 the bias is therefore at most
$zeta = sqrt(gamma) size sqrt(8 Gamma \/ T)$. At step~1 it is at most $sqrt(gamma) size \/ (beta sqrt(T)) <= zeta$, as $beta > 1\/2$. By the lemma, the $T$ rounds lose at most $2 S zeta T$ more than in
Theorem~2. #qed

_Proof of Theorem 4._ Call the rounds between two starts an _epoch_. Whether an epoch starts in round $t$, and with which $J$, depends only on earlier rounds. Given those, it is the beginning of a run that starts in
round $t$ and never starts again, to which parts~1 and~2 apply. So its noise is at most $beta width \/ 2$ throughout, except with probability $2 T N S exp(-beta^2 \/ 2) = delta \/ (2 T)$. There are at most $T$
epochs, so with probability at least $1 - delta \/ 2$ this holds in all of them.

With $z = sqrt(gamma_s) size$ in $z <= beta \/ 2 + z^2 \/ (2 beta)$, the bias is at most $beta width \/ 2 + gamma_s size^2 width \/ (2 beta)$. Its first term and the noise add up to $beta width$. At step~2, and since $beta >= 1$ and $J >= 1$ also at step~1, the second term is at
most $zeta = gamma size^2 sqrt(J \/ T) \/ (2 beta)$. By the lemma, that costs an epoch at most $2 S zeta T <= (S gamma size^2 \/ beta) sqrt(J T)$.

Now bound $8 sum_s 2^(-s) psi_s$ for one epoch, leaving out its last round, which loses at most $1 <= beta sqrt(J T)$. The other rounds' contexts have a gain of at most $J$. Since $ln(1 + q z) <= q ln(1 + z)$ for
$q >= 1$, the log-determinant of level $s$, at $gamma_s$, is at most $2 J gamma \/ gamma_s$. If $gamma_s < gamma$, part~4 gives
$ 2^(-s) psi_s <= 2^(-s) dot (2 sqrt(J T)) / (2^s beta) dot (4^s beta^2 + 1/2) <= 5/2 beta sqrt(J T). $
If $gamma_s = gamma$, then $2^(-s) <= beta sqrt(J \/ T)$, and such levels hold at most $T$ rounds together. So the sum, with the last round, is at most $(9 + 20 S) beta sqrt(J T)$.

An epoch ends only if $I > J$, so every $J$ is at most $2 max{1, I}$. They double, so their square roots sum to at most $sqrt(2) \/ (1 - 1\/sqrt(2)) < 5$ times $sqrt(max{1, I})$. The rounds of
step~1 and part~6 add $rho$. #qed
