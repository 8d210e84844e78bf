#import "layout.typ": *

#if has("confidence_rules") [
  = Do the confidence rules hold? <rules>

  #let rules = run.claims.confidence_rules.parts.filter(each => each.as_printed)
  OFUL, IGP-UCB, AMM-UCB and DMM-UCB rest on intervals that should hold for all arms and rounds at once, with probability 95%. @coverage shows them on 100 instances with 30 arms and the RBF kernel, beside the usual interval of two
  standard deviations, which is not meant to. We also searched for the instance on which each rule comes closest to missing, and ran it afresh. There
  #listed(rules.map(each => [#each.part missed in #each.numbers.broken of #each.numbers.fresh runs])). The verdict on their guarantees is: #verdict("confidence_rules").

  #claim-figure("confidence_rules") <coverage>
]

#if has("flynn_reeb") or has("matlab_demo") [= Other people's experiments]

#if has("flynn_reeb") [
  *Flynn and Reeb* @flynn hold that tighter confidence bounds lower regret, from IGP-UCB to OFUL, AMM-UCB and DMM-UCB. We recoded
  #said(run.claims.flynn_reeb.data) (@flynn-reeb). By paired intervals, that order is #verdict("flynn_reeb"). This is for their setting: OFUL's and IGP-UCB's intervals are not nested, so their
  order can differ elsewhere. We took the protocol from their code, and compare with no figure of theirs.

  #figure(from-run(run.tables.claim_flynn_reeb), caption: [Flynn and Reeb's experiment.]) <flynn-reeb>
]

#if has("matlab_demo") [
  #let found = run.claims.matlab_demo.parts.first().numbers
  *Valko et al.’s own code* @code has a demonstration: #said(run.claims.matlab_demo.data). We picked $gamma$ on a third of the instances, and judged it on the rest.
  Uniform play has a regret of #found.uniform, and KernelUCB's differs from it by #said(found.change).
]

= Regret by dataset <by-dataset>

#block(sticky: true)[Each cell is the pseudo-regret after #horizon rounds: the mean of #run.config.seeds seeds $plus.minus$ half its 95% interval. The least of each column is bold, and an empty cell was not played.
#if run.real_feeds [For the real feeds, it is that of the first of the four repetitions.]]

#let titles = (
  newsfeeds: [Pseudo-regret on the real feeds with 20 on offer, by reader.],
  newsfeeds_all: [Pseudo-regret on the real feeds with all on offer, and each post read once.],
  newsfeeds_embedded: [Pseudo-regret with all feeds on offer, and sentence embeddings as their contexts.],
)
#for regrets in run.regrets {
  figure(from-run(regrets.columns, size: 8pt, gap: 4.5pt), caption: titles.at(regrets.task, default: [Pseudo-regret on the datasets of @comparison.]))
}
