#import "layout.typ": *

= A certificate at ordinary horizons <certificate>

The theorems bound regret before play starts, and so must cover the worst case. Afterwards, the run itself says more. Before the run, fix $delta$, a bound $B >= size$, and a scale $nu$ such that each reward's noise, given the past and the played arm, has mean zero and is $nu$-sub-Gaussian.
Take $gamma = nu^2 \/ B^2$, whatever the policy uses. From all $T$ played features $Phi$, form the ridge estimate $hat(theta)$, the matrix $C = Phi^top Phi + gamma "Id"$, the information gain $I$, and the radius $r = sqrt(gamma B^2 + 2 nu^2 (I + ln(1 \/ delta)))$.
Write $norm(w)_C^2 = w^top C w$. With probability at least $1 - delta$, $norm(theta^* - hat(theta))_C <= r$, whichever policy played and whenever it stopped @flynn. By Cauchy–Schwarz, the pseudo-regret is then at most the _certificate_
$ sum_(t <= T) max_a [w_(a, t)^top hat(theta) + r norm(w_(a, t))_(C^(-1))], $
where $w_(a, t)$ is the features of arm $a$ in round $t$ less those of the played arm. On fixed arms one arm is best throughout, so we take the maximum once, for the direction $sum_t w_(a, t)$.

#if has("regret_certificate") [
  #let found = run.certificate
  #let (fresh, fixed) = ("kernel_ucb linear_fresh", "kernel_ucb linear_fixed").map(case => found.means.at(case))
  #claim-figure("regret_certificate") <certified>

  @certified sets it beside Theorem~1, and beside the trivial bound, which is $T$ less the rewards. For rewards in $[0, 1]$ that bounds the regret, and in expectation the pseudo-regret. For KernelUCB on fresh linear contexts at $T =$~#said(found.horizon), the mean pseudo-regret is #said(fresh.pseudo_regret_mean) and the
  certificate #said(fresh.certificate_mean), where the trivial bound is #said(fresh.trivial_bound_mean) and Theorem~1’s formula gives #said(fresh.bound_mean).
  *But it is often no better than the trivial bound.* #if found.useful > 0 [It beats that in #found.useful of the #found.cases cases, and in none before $T =$~#said(found.useful_from).]
  A policy that explores little leaves the rivals of its arm uncertain, so on fixed linear arms the same policy's certificate is #said(fixed.certificate_mean), against a trivial bound of #said(fixed.trivial_bound_mean).

  We also searched #measured("regret_certificate", "all instances", "tried") instances, with policies that seek the best arm or the worst, for a run whose pseudo-regret exceeds its certificate. On the closest,
  #measured("regret_certificate", "all instances", "broken") of #measured("regret_certificate", "all instances", "fresh") new runs did.
  #if supported("regret_certificate") [The same search catches a certificate that is told a tenth of the norm, or a tenth of the noise.]
]
