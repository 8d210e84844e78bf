#import "layout.typ": *

= The policies and the bound, measured <measured>

#if "regret_curves" in run.figures [
  #figure(image("regret_curves.pdf"), placement: auto, caption: said(run.captions.regret_curves)) <curves>

  *The three policies.* @curves plays them on generated data, beside uniform play, which picks an arm at random. Rewards are $0$ or $1$. A synthetic dataset is named after the kernel of its mean reward, and has either _fixed_ arms or
  _fresh_ contexts in every round. The generated feeds have more arms than rounds. Each policy appears _tuned_, on seeds that are never reported, and with _theory's settings_, which take $eta$ from a published analysis.
  @comparison has the protocol. #said(run.findings.regret_curves)
] else [This run plays none of the paper's policies on generated data, so it has no curves.]

#if "bound" in run.figures [
  #figure(image("bound.pdf"), placement: auto, caption: said(run.captions.bound)) <bounds>
  #figure(from-run(run.bound_against_regret, size: 8pt, gap: 3.5pt), placement: auto, caption: [Bound against regret, for the datasets of @bounds that reach furthest. Cells are means over the seeds, and a policy's regret comes with half its 95% interval.
    Uniform play's regret is its expectation. A bound that is below $T$ is bold.]) <against>

  *The bound.* @bounds and @against set @printed against SupKernelUCB's regret, on the datasets that meet the theorem's assumptions. Beside them stand the corrected policy and its bound, from @corrected.
  Long horizons are within reach on fixed arms. There the first wide arm remains the chosen one for a number of rounds that does not depend on the rewards, so we simulate those rounds together, with one binomial draw, which is exact.
  #said(run.findings.bound) On fixed arms regret all but stops growing once the poor arms are eliminated, while a bound for the worst case has to grow as $sqrt(T)$.
] else [No dataset of this run meets the assumptions of Theorem~1.]
