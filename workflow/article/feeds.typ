#import "layout.typ": *
#let (generated, few, all, embedded) = ("generated", "few", "all", "embedded").map(task => run.feeds.at(task, default: (:)))
#let saves(rival) = [#rival.least to #rival.most]
#let readers(count, among) = if count == 0 [no reader] else if count == among [every reader] else [#count of the #among readers]
#let won(rival) = readers(rival.won, rival.readers)
#let level(rival) = rival.won + rival.lost == 0
#let changes(rival) = [the sign of the difference changes between repetitions for #readers(rival.sign_changes, rival.readers)]
#let against-linear(rival, tie: [Neither it nor LinUCB wins for any reader]) = if level(rival) [#tie, and #changes(rival).] else [
  It beats LinUCB for #won(rival) and loses for #readers(rival.lost, rival.readers), and #changes(rival).
]

= More feeds than rounds <feeds>

The poster's case for kernels is that they can learn with more arms than rounds, and that they can learn a non-linear reward. #if run.feeds.len() == 0 [This run tests neither.] else [We set tuned KernelUCB against baselines that ignore the contexts, and against LinUCB. Tuning is noisy, so each experiment is done
four times over, tuning included, on independent random numbers. We count a win only if all four intervals show it. A reward is a like, so we report differences in pseudo-regret as likes gained, out of #horizon articles.]

#if run.feeds.len() > 0 [#claim-figure("newsfeeds") <feed-figure>]

#if "context_free" in generated and "lin_ucb" in generated [
  *Generated feeds* each mix a few topics, and a feed's context comes from its words. The reader likes certain blends of two topics, but neither topic alone. The reward is thus non-linear by construction, so these feeds can show only that the poster's case is possible (@feed-figure). Over the four repetitions, KernelUCB gains #saves(generated.context_free) likes on the context-free UCB,
  #if "stay" in generated [#saves(generated.stay) on staying with a feed until its first dislike, ]and #saves(generated.lin_ucb) on LinUCB. By our rule, the poster's statement is #run.claims.newsfeeds.worded, where the amendment is that we judge it on these feeds alone.
]

#if run.feeds.len() > 0 and not run.real_feeds [The code can repeat this on real feeds. They need a download, and are not in this copy.]
#if ("context_free", "stay", "lin_ucb").all(rival => rival in all) [
  *Real feeds.* Our feeds are the web sites in a public collection of links @dary. A feed's context is the weighted word counts (TF-IDF) of its address and its first two titles, and its later posts are the articles. Each of #all.stay.readers
  simulated readers likes popular posts, or one topic, which is model-labelled. Many feeds keep wholly to one topic, so if a post could be read again and again, the task would be to find one of those and stay there. We therefore let a post be read once, and
  withdraw a feed when it is exhausted. Regret is against a reader who knows each feed's share of liked posts.

  With all #all.stay.offered feeds on offer, KernelUCB beats the context-free UCB for #won(all.context_free), by #saves(all.context_free) likes, and staying until a dislike for #won(all.stay), by #saves(all.stay).
  #against-linear(all.lin_ucb)
  #if "context_free" in few and "lin_ucb" in few [
    A second task offers 20 random feeds a round, and draws their posts with replacement. There KernelUCB beats the context-free UCB for #won(few.context_free). #against-linear(few.lin_ucb, tie: [Against LinUCB it neither wins nor loses])
  ]
  #if all.context_free.won == all.context_free.readers and all.stay.won == all.stay.readers and level(all.lin_ucb) [
    So half of the poster's case holds on these feeds: with more feeds than rounds, tuned KernelUCB beats the baselines without contexts for every reader, but we find no gain from a non-linear kernel.
  ]
  #let untuned = run.untuned_on_feeds
  #if untuned != none [
    We also played the untuned AutoKernelUCB, with all feeds on offer and in one repetition. It has #untuned.least to #untuned.most times the regret of tuned KernelUCB, and it has more than the context-free UCB for
    #readers(untuned.behind, untuned.readers) (@by-dataset).
  ]
]

#if "lin_ucb" in embedded and "kernel_ucb_on_words" in embedded [
  #let words = embedded.kernel_ucb_on_words
  *Sentence embeddings.* Short texts share few words, so on TF-IDF the RBF kernel may add little to the linear one. We therefore offered all feeds again, with the embeddings of the same texts by all-MiniLM-L6-v2 as their contexts.
  By the same rule, KernelUCB wins on them against itself on TF-IDF for #won(words), and loses for #readers(words.lost, words.readers). Its gains run from #saves(words) likes, and #changes(words).
  We then set it against LinUCB on the same embeddings. #against-linear(embedded.lin_ucb, tie: [No reader gives either a win])
]
