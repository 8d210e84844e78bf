#import "layout.typ": *

= Setting <setting>

In each of $T$ rounds, at most $N$ arms are on offer, each with a context $x$. The policy plays one,
and sees its reward, whose mean is $f(x) = phi.alt(x)^top theta^*$ for the features $phi.alt$ of a kernel
$k$ with $k(x, x) <= 1$. By _the norm_ we mean $size$. A round's best arm is the one with the highest mean. The _regret_ $R(T)$ is that arm's reward less the played arm's, summed
over the rounds. The _pseudo-regret_ is the same sum in means. With the Gram matrix $K$ of the
contexts played so far, their rewards $y$, their kernel values $k_x$ with $x$, and a regularisation
$gamma > 0$, kernel ridge regression has the mean and the width
$ mean (x) = k_x^top (K + gamma "Id")^(-1) y, quad
  width (x) = gamma^(-1\/2) sqrt(k(x, x) - k_x^top (K + gamma "Id")^(-1) k_x). $
*KernelUCB* plays the arm with the highest _score_ $mean + eta width$, for an exploration rate $eta$. *GP-UCB* @srinivas does the same with an $eta$ that grows with the round. *SupKernelUCB* takes
$eta = sqrt(2 ln(2 T N \/ delta))$, where $delta$ is the chance of failure that is allowed, and keeps levels $s = 1, 2, dots$, each with its own samples and its
own regression. A round starts at $s = 1$ with every arm alive.

+ If $eta width <= 1 \/ sqrt(T)$ for all live arms, play the best score, and store the outcome nowhere.
+ Else, if $eta width <= 2^(-s)$ for all of them, keep those within $2^(1 - s)$ of the best score, and go
  to level $s + 1$.
+ Else, play a live arm with $eta width > 2^(-s)$, which we call _wide_, and store the outcome in level $s$.

Let $lambda_1 >= lambda_2 >= dots$ be the eigenvalues of the Gram matrix of all $T$ played contexts. The
effective dimension is $dim = min{j >= 1 : j gamma ln T >= sum_(i > j) lambda_i}$, and the information
gain is $I = 1/2 sum_i ln(1 + lambda_i \/ gamma)$. Write $l = max{ln(T \/ (dim gamma) + 1), ln T}$ and
$L = ln(2 T N (1 + ln T) \/ delta)$.

#statement[Theorem 1, as printed in @valko][With probability $1 - delta$, SupKernelUCB has
$ R(T) <= [2 + 2 (1 + sqrt(gamma / (2 L))) size + 8 sqrt((12 + 15 / gamma) l^3) sqrt(2 L)] sqrt(dim T). $ <printed>]
