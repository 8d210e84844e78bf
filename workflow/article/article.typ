// The article. Its sentences are written here, and its measured numbers and verdicts come from `run`.
// A sentence that interprets a result stands under the condition that the run bears it out.
#import "layout.typ": *

#let title = "[Re] Finite-Time Analysis of Kernelised Contextual Bandits"
#set document(title: title, author: "The kernelucb project", date: none)
#set page(paper: "a4", margin: (x: 1.99cm, y: 2.2cm), numbering: "1")
#set text(size: 10pt, lang: "en", region: "GB")
#set par(justify: true)
#set heading(numbering: "1.1")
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
  block(stroke: 0.8pt, inset: 6pt, width: 100%)[This copy comes from a run with other policies or datasets than the default one. @comparison, @feeds and
  @by-dataset describe this run. What the introduction, the limitations and the conclusion say of the comparison is about the default one.]
}

#pad(x: 1cm, y: 0.3em, text(size: 9.5pt)[
  *Abstract.* KernelUCB lets a bandit learn from the similarity of its arms. Valko et al. (UAI 2013) bound the regret of a variant, SupKernelUCB, which
  needs no knowledge of the norm of the mean reward. We ask whether that theorem holds, and whether the method works. The theorem is false as
  printed: the variant's confidence intervals omit the bias of ridge regression, and on two arms it can ignore the better one for the whole horizon. If a bound on the
  norm is known, wider intervals restore the paper's rate. If none is known, we give two policies that do without, each at a price in its bound, and
  prove that with the linear kernel and very many orthogonal arms some price must be paid. At an ordinary horizon the variant does poorly, but tuned KernelUCB is among the best policies that we compare. Over six real tables from a standard
  benchmark, a kernel bandit that tunes itself is level with tuned KernelUCB, and makes fewer mistakes on average than our tuned tree and linear bandits. Its lead over a neural
  one is uncertain, and its runs take longer than theirs. One command repeats every experiment that needs no download, and typesets the results.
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

+ *Theorem~1 is false as printed, and we correct it.* @counter has a counterexample with two arms, and finds the step that fails. @corrected proves the paper's
  rate for a policy that is given a bound on the norm. We also test most other statements of the paper and the poster. Some pass as printed, some under a condition that we add, and a few fail (@others).
+ *We show what can be had without a known norm* (@free). One policy has regret linear in the norm, but must know a worst-case measure of dimension. Another needs no
  such measure, and has a bound in the played contexts' $tilde(d)$ that is quadratic in the norm. For the linear kernel and very many orthogonal arms, a lower bound shows that such a bound cannot be linear.
+ *We test the method in practice.* We compare it with earlier and later methods on mostly synthetic data (@comparison), and try it with more feeds than rounds (@feeds). We then build a kernel bandit
  that fits its own settings, and which holds its own against our neural and tree bandits on six real tables (@learner).

In the code that comes with this article, `./run snakemake --cores all` generates the data, plays the runs, and typesets the article with that run's numbers.
Two experiments need a download, and a command of their own. The results on real tables are stored with the code, and those on real feeds appear only in a copy whose run had them. Brackets hold 95% intervals.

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

*Benchmarks.* Zhang et al. @zhang compare neural bandits with KernelUCB on labelled tables, and Nilsson et al. @nilsson add tree ensembles. In the former's code, KernelUCB stops learning after 1,000 samples, and
no column is scaled. @learner returns to that benchmark.

#include "theorem.typ"
#include "norm_free.typ"
#include "statements.typ"
#include "comparison.typ"
#include "feeds.typ"
#include "tables.typ"

= Limitations

*The theory.* Our proofs have been read by other language models, and by no person. A search that finds no
violation is no proof, and a simulation supports an asymptotic statement only over the range that it
covers. The tests were not registered in advance, and one family of instances for the rate was redesigned after inconclusive fits.
The bounds, ours included, exceed $T$ at ordinary horizons, and so say nothing there.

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

A corrected policy has the paper's rate of $sqrt(tilde(d) T)$, up to logarithms, but the guarantee for the printed algorithm does not stand. Whoever builds on Theorem~1 should assume (a) to (d) of @corrected, and add the
bias term, as Theorem~2 does, or use one of the two policies that do without. With a bound of that rate in the played contexts' $tilde(d)$, no policy can be linear in an unknown norm for all kernels and numbers of arms.

For practice the lesson is a different one. At our horizon, theory's exploration rates, with an untuned $gamma$ and length scale, cost on average several times the regret of tuned settings. On our six tables, a kernel bandit whose settings are tuned, or fitted to the
rewards, matched or beat our neural and tree bandits on average, though a run usually took longer. How much it owes there to exploration is unclear, since our small ablation found no gain from the bonus. We do not know whether a learner that fits its own kernel in this way can have a regret bound.

#{
  set text(size: 9pt)
  bibliography("references.yaml", title: "References", style: "ieee")
}

#counter(heading).update(0)
#set heading(numbering: "A.1", supplement: [Appendix])
#include "corrected_proof.typ"
#include "free_proofs.typ"
#include "appendix.typ"
