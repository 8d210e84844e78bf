// The article. Its sentences are written here, and its measured numbers and verdicts come from `run`.
// A sentence that interprets a result stands under the condition that the run bears it out.
#import "layout.typ": *

#let title = "[Re] Finite-Time Analysis of Kernelised Contextual Bandits"
#set document(title: title, author: "The kernelucb project", date: none)
#set page(paper: "a4", margin: (x: 1.99cm, y: 2.2cm), numbering: "1")
#set text(size: 10pt, lang: "en", region: "GB")
#set par(justify: true)
#set heading(numbering: "1.1")
#set math.equation(numbering: "(1)")
#show heading.where(level: 1): set text(size: 12pt)
#show heading.where(level: 2): set text(size: 10.5pt)
#show figure.where(kind: table): set figure.caption(position: top)
#show figure.caption: caption => align(left, text(size: 9pt, par(justify: true)[
  *#caption.supplement #context caption.counter.display().* #caption.body
]))
#show math.equation.where(block: false): box

#align(center)[
  #text(size: 17pt, weight: "bold", title)
  #v(0.1em)
  #text(size: 11pt)[The kernelucb project]

  #text(size: 9pt)[A replication, written by language models and typeset by its own workflow.
  It has not been peer reviewed.]
]

#if run.config.claim_effort < 1 or run.config.seeds < 30 {
  block(stroke: 0.8pt, inset: 6pt, width: 100%)[This copy comes from a run that is smaller than the
  default one. It shows that the workflow runs. Do not quote its figures or verdicts.]
}

#if not run.is_usual {
  block(stroke: 0.8pt, inset: 6pt, width: 100%)[This copy comes from a run with other policies or datasets than the default one. @measured, @comparison, @feeds and
  @by-dataset describe this run. What the abstract, the limitations and the conclusion say of the comparison is about the default one.]
}

#pad(x: 1cm, y: 0.3em, text(size: 9.5pt)[
  *Abstract.* KernelUCB lets a bandit learn from the similarity of its arms. Valko et al. (UAI 2013) bound the regret of a variant, SupKernelUCB, and report no experiment.
  We run both policies and GP-UCB, and set the bound against measured regret at horizons of up to $10^15$ rounds. Tuned KernelUCB and GP-UCB learn within a thousand rounds. With the theorem's settings,
  SupKernelUCB is then still no better than uniform play, and its bound exceeds the number of rounds until there are billions of them. The theorem is also false as
  printed: the variant's confidence intervals omit the bias of ridge regression, and on two arms it can ignore the better one for the whole horizon. If a bound on the mean reward's
  norm is known, wider intervals restore the paper's rate, and with the paper's own choice of regularisation its bound too. If none is known, we give two policies that do without, and
  show that in very many dimensions the bound must pay some price. We add a bound that is computed from a finished run, a comparison with other policies, and a kernel bandit that tunes itself.
  One command repeats every experiment that needs no download, and typesets the results. No person has read our proofs.
])

= Introduction

A reader has more news feeds than time to try them. If feeds with similar words are liked similarly,
then one article says something about many feeds. Valko et al. @valko model this as a contextual
bandit whose mean reward lies in a reproducing kernel Hilbert space (RKHS), and propose KernelUCB. Their
Theorem~1 bounds the regret of a variant, SupKernelUCB, by $tilde(O)(sqrt(tilde(d) T))$, where $tilde(O)$ hides logarithms, $T$ is
the horizon and $tilde(d)$ an effective dimension of the played contexts. The bound grows linearly with the mean reward's norm in that space, which
the policy is not told.

Neither the paper nor the poster that came with it @poster has an experiment. To replicate them is therefore to build the
algorithms from their description, and to try to break their statements. We make three contributions.

+ *We measure what the paper only bounds* (@measured): the regret of KernelUCB, SupKernelUCB and GP-UCB, and Theorem~1 against regret at every horizon.
+ *Theorem~1 is false as printed, and we correct it.* @counter has a counterexample with two arms, and finds the step that fails. @corrected proves the paper's
  rate for a policy that is given a bound on the norm. We also test most other statements of the paper and the poster. Some pass as printed, some only as we amend them, and a few fail (@others).
+ *We go beyond the paper.* @free shows what can be had without a known norm, and @certificate bounds the regret of any finished run. We compare the method with later ones (@comparison), and try it with more feeds than
  rounds (@feeds). Last, we build a kernel bandit that fits its own settings, and play it on six real tables (@learner).

In the code that comes with this article, `./run snakemake --cores all` generates the data, plays the runs, and typesets the article with that run's numbers.
Two experiments need a download, and a command of their own. The results on real tables are stored with the code, and those on real feeds appear only in a copy whose run had them. Brackets hold 95% intervals.

#include "setting.typ"
#include "measured.typ"
#include "theorem.typ"
#include "statements.typ"
#include "norm_free.typ"
#include "certificate.typ"
#include "comparison.typ"
#include "feeds.typ"
#include "tables.typ"

= Related work

*Elimination by levels.* Auer @auer introduced the construction that SupKernelUCB uses: it sorts the rounds into levels whose rewards are independent, so that
a plain concentration inequality applies. Chu et al. @chu carried it over to ridge regression, with a norm of at most $1$ and a regularisation of $1$. Valko et al. @valko extend it to kernels, and
to any norm and regularisation. It is this second extension that fails. A comment in Janz's code @janz already suspects the paper's dependence on the norm. We found no published erratum, but did not search widely.
For fixed arms, later elimination methods rest on experimental design @camilleri or on a few batches @li.

*Upper confidence bounds.* The practical policies do not eliminate. GP-UCB @srinivas, which rests on a Gaussian process (GP), is KernelUCB with a growing exploration rate. Abbasi-Yadkori et al. @abbasi gave intervals
that hold for dependent rewards, and which include the bias term that SupKernelUCB's lack. Chowdhury and Gopalan @chowdhury and Flynn and Reeb @flynn give such intervals for kernels. For a fixed reward function, all of these need a
bound on the norm.

*Unknown norms.* Gales et al. @gales do without that bound in linear bandits of finite dimension. Model selection has lower bounds which, like ours, limit the product of two regrets, for an unknown dimension @zhu or
policy class @marinov. We claim no priority, least of all for our Theorem~3 with fixed arms.

*Certificates.* Dann et al. @dann certify policies in reinforcement learning, and Luo and Bayati @luo bound regret from the confidence ellipsoid of a linear bandit's own run. We claim no priority for @certificate either.

*Benchmarks.* Zhang et al. @zhang compare neural bandits with KernelUCB on labelled tables, and Nilsson et al. @nilsson add tree ensembles. In the former's code, KernelUCB stops learning after 1,000 samples, and
no column is scaled. @learner plays that benchmark.

= Limitations

*The theory.* Our proofs have been read by other language models, and by no person. A search that finds no
violation is no proof, and a simulation supports an asymptotic statement only over the range that it
covers. The tests were not registered in advance, and one family of instances for the rate was redesigned after inconclusive fits.
The theorems' bounds, ours included, exceed $T$ at ordinary horizons, and so say nothing there. The runs beyond $10^4$ rounds need contexts that stay the same for long stretches.

*The comparison.* The horizon of @comparison is #horizon rounds. That is far too short for the
guarantees of the elimination methods to matter, so nothing here speaks against their rates. The
synthetic rewards are of our own design, and most come from the very kernel that tuning starts from.
Tuning has a simulator and many runs, which a deployed policy has not. It is itself noisy, and the
intervals are conditional on its outcome; nor are they corrected for the number of comparisons. Real data
have one instance, so tuning sees the same items as the reported runs,
in other orders and with other noise. Our learner's constants were partly chosen on other instances of that section's
datasets, which for the digits means the same images. The confidence rules are given one bound on the norm
for all datasets, though on some the norm is unknown or infinite.

*The tables.* The neural and tree bandits are our own implementations, on our encoding, so their figures are not comparable with published ones. The intervals are over seeds
on these six tables, and do not extend to other tables.

*The feeds.* We do not have the feeds that motivate the poster. Ours are generated#if run.real_feeds [, or come from one collection of links, with simulated readers and model-labelled topics]. No
person's clicks were used.#if run.untuned_on_feeds != none [ On the real feeds, a kernel that is fitted in play has up to #run.untuned_on_feeds.most times the regret of a tuned one.]

= Conclusion

The paper's method works, but its theorem says little about it. At our horizon, tuned KernelUCB and GP-UCB learn on every dataset, while the policy of the theorem plays no better than chance. Theory's exploration rates, with an untuned $gamma$ and
length scale, cost on average several times the regret of tuned settings.

The guarantee for the printed algorithm does not stand. Whoever builds on Theorem~1 should assume (a) to (d) of @corrected and add the
bias term, as Theorem~2 does. That restores the rate $sqrt(tilde(d) T)$, and for $gamma <= 1 \/ B$ the printed bound. Without a bound $B$ on the norm, one of the two policies of @free serves, but no policy can have that rate
and be linear in the norm for all kernels and numbers of arms.

On our six tables, our own kernel bandit, which fits its settings to the rewards, made fewer mistakes on average than our tree bandit, and the data do not separate it from our neural one. Tuned KernelUCB made fewer mistakes than all three. How much ours owes there to exploration is unclear, since our
small ablation found no clear gain from the bonus. We do not know whether a learner that fits its own kernel in this way can have a regret bound.

#{
  set text(size: 9pt)
  bibliography("references.yaml", title: "References", style: "ieee")
}

#counter(heading).update(0)
#set heading(numbering: "A.1", supplement: [Appendix])
#include "corrected_proof.typ"
#include "free_proofs.typ"
#include "appendix.typ"
