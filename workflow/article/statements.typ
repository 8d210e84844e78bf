#import "layout.typ": *
#let theirs = run.claims.values().filter(claim => (
  claim.source in ("poster", "paper", "poster and paper") and claim.claim != "theorem_1"
))

= The other statements <others>

Most of the other statements of the paper and the poster say that some quantity stays under a limit on every instance. One instance can contradict that, so for these we never average
over instances. Instead a random search looks for the instance on which the quantity is largest, relative to its limit. If the statement is exact, one excess
contradicts it. If it may fail with probability $delta$, we play the worst instance again on fresh random numbers, and compare its rate of
violations with $delta$. For a rate in $tilde(O)(dot)$, we fit the exponent of the worst case. Its 95% interval may exceed the stated exponent by $0.1$, or $0.2$ for the number of arms, to allow for logarithms.
A statement with several parts gets the weakest of their verdicts. We did not test Lemmas~2 and~3, which are steps towards Lemma~4.

#if theirs.len() > 0 [
  #let count(verdict) = theirs.filter(claim => claim.worded == verdict).len()
  @verdicts has the verdicts: #count("supported") of #theirs.len() supported with no condition beyond (a) to (c), #count("supported as amended") supported only as amended, and #count("contradicted") contradicted.
  The code has each statement's test, raw evidence and figure, and the proofs of the smaller results.

  #figure(placement: auto, caption: [The verdicts on the other statements. An amendment of ours is in italics. The statements on SupKernelUCB assume (a) to (c) of @corrected, and so rewards in $[0, 1]$. The contexts have $d$ coordinates, and RBF is the radial basis function kernel. Dual formulas use the kernel, and primal ones the features.], ruled(
    (2.9cm, 1fr, 1.9cm), left, ([Topic], [Statement], [Verdict]),
    theirs.map(claim => (
      said(claim.title), [#said(claim.statement) #emph(said(claim.amendment))],
      if claim.verdict == "contradicted" { strong(claim.verdict) } else { claim.worded },
    )).flatten(),
  )) <verdicts>
]

#let contradicted(claim) = has(claim) and verdict(claim) == "contradicted"
#if contradicted("lemmas") and contradicted("gamma_choice") [
  *Two of the contradictions have Theorem~1’s cause.* Lemma~7 and the advice on $gamma$ fall to the counterexample of @counter. With Theorem~1, they are one omitted term, and not three errors.
  #if ("Lemma 1", "Lemma 4", "Lemma 5").all(name => part("lemmas", name).verdict == "supported") [Lemmas~1, 4 and~5 pass.]
]

#if contradicted("polynomial_decay") [
  *A second error is small.* For eigenvalues that decay as $i^(-alpha)$, the constant $C$ in the printed limit on $tilde(d)$ should be $C \/ (alpha - 1)$, which comes from integrating the tail. That is harmless for $alpha >= 2$.
]

#if supported("regret_rate") [
  #let rate(name, key) = measured("regret_rate", "rate in " + name, key)
  *The rate holds where Corollary~1 says.* We played seven families of instances, which differ in the kernel, in the number of arms, and in whether the contexts change. In each we took the gap between good and bad arms that costs the most regret.
  The highest exponent of any family is #rate("T", "exponent") in $T$ and #rate("d̃", "exponent") in $tilde(d)$, both within the allowance for logarithms. The paper's point is that
  regret need not grow with the number of arms. From #rate("N", "range") arms in eight dimensions, its exponent in $N$ is #rate("N", "exponent"). In theory, a policy that treats the arms apart has $0.5$.
]

#if supported("agnostic_bound") [
  #let noisy(policy) = measured("agnostic_bound", policy + " on correlated arms with noise", "exponent")
  #let short = run.claims.agnostic_bound.parts.last().numbers
  *The advantage over the agnostic GP-UCB shows on hard instances at a vast horizon, but not in our one test at an ordinary horizon.* The paper compares its bound with GP-UCB's _agnostic_ one, which holds for any reward of bounded norm, and has an exploration rate that grows with $I$. We played both policies near $T = 10^14$. On correlated arms with noise,
  SupKernelUCB's regret has the exponent #noisy("SupKernelUCB") in $tilde(d)$, and GP-UCB's #noisy("GP-UCB") in $I$. There and on orthogonal arms, GP-UCB's worst case is at least #measured("agnostic_bound", "lower regret at long horizons", "factor") times SupKernelUCB's.
  But at $T =$~#short.horizon, on 20 random arms with the RBF kernel, SupKernelUCB's regret less GP-UCB's is #said(short.difference).
]

#if supported("rbf_growth") [
  *For the RBF kernel,* the proofs in the code show that the worst $I$ is of order $(ln T)^(d + 1) \/ (ln ln T)^d$, which is nearly one logarithm more than the poster says. To the letter, that part is contradicted. But it only adds to the paper's advantage, so we allow it.
]
