"""The method written straight from its formulas. Nothing here imports kernelucb."""

import numpy as np


def rbf(length_scale):
    def kernel(X, Y):
        return np.exp(-((X[:, None] - Y[None]) ** 2).sum(axis=2) / (2 * length_scale**2))

    return kernel


def linear(X, Y):
    return X @ Y.T


class Dense:
    """Solves (K + γI) afresh for every question, with one row an observation."""

    def __init__(self, kernel, gamma):
        self.kernel, self.gamma, self.contexts, self.rewards = kernel, gamma, [], []

    def add(self, context, reward):
        self.contexts.append(context)
        self.rewards.append(reward)

    def predict(self, arms):
        prior = np.array([self.kernel(x[None], x[None])[0, 0] for x in arms])
        if not self.rewards:
            return np.zeros(len(arms)), np.sqrt(prior / self.gamma)
        X = np.array(self.contexts)
        k = self.kernel(X, arms)
        solved = np.linalg.solve(self.kernel(X, X) + self.gamma * np.eye(len(X)), k)
        variance = np.maximum(prior - (k * solved).sum(axis=0), 0)
        return solved.T @ self.rewards, np.sqrt(variance / self.gamma)

    def scores(self, arms, eta):
        mean, width = self.predict(arms)
        return mean + eta * width


class Primal(Dense):
    def __init__(self, gamma):
        super().__init__(None, gamma)

    def predict(self, arms):
        X = np.reshape(self.contexts, (-1, arms.shape[1]))
        inverse = np.linalg.inv(X.T @ X + self.gamma * np.eye(arms.shape[1]))
        return arms @ inverse @ X.T @ self.rewards, np.sqrt(((arms @ inverse) * arms).sum(axis=1))


def sup_options(levels, arms, eta, horizon, explore, tolerance=1e-9):
    """The arms that SupKernelUCB may play, up to rounding, and the level that stores the result."""
    alive, s = np.arange(len(arms)), 1
    while True:
        mean, width = levels[s].predict(arms[alive])
        bonus, score = eta * width, mean + eta * width
        if (bonus <= horizon**-0.5).all():
            return alive[score >= score.max() - tolerance], None
        if (bonus <= 2.0**-s).all():
            alive, s = alive[score >= score.max() - 2.0 ** (1 - s)], s + 1
        elif explore == "first":
            return alive[bonus > 2.0**-s][:1], s
        else:
            return alive[bonus >= bonus.max() - tolerance], s


def mixture(constant, linear_part, rough, smooth):
    def kernel(X, Y):
        squared = ((X[:, None] - Y[None]) ** 2).sum(axis=2) + 1e-6
        varying = rough * np.exp(-np.sqrt(squared)) + smooth * np.exp(-squared / 2)
        return constant + linear_part * X @ Y.T + varying

    return kernel


def model_of(fit, are_separate=False):
    """The prior covariance under a fit, between two (contexts, actions, features) as they came."""
    constant, linear_part, rough, smooth, _, level, *odds = np.exp(fit.logarithms[:8])
    of_level, of_own, of_shared = fit.factors

    def coordinates(contexts, features):
        parts = fit.contexts.of(contexts), fit.features.of(features)
        return np.hstack([part.toarray() if hasattr(part, "toarray") else part for part in parts])

    def kernel(one, other):
        X, Z = coordinates(one[0], one[2]), coordinates(other[0], other[2])
        same = np.equal.outer(one[1], other[1])
        terms = mixture(0, linear_part, 0, 0)(X, Z), mixture(0, 0, rough, smooth)(X, Z)
        if are_separate:
            return same * (constant + level + sum(terms))
        weighted = zip(terms, odds, strict=True)
        varying = sum(term * (of_shared + of_own * o * same) / (1 + o) for term, o in weighted)
        return constant + of_level * level * same + varying

    return kernel


def fitted_process(fit, played, rewards, probes, weights=1.0, are_separate=False):
    """The posterior mean and deviation under a fit's settings, with noise ÷ `weights`."""
    kernel, (low, high, level, spread) = model_of(fit, are_separate), fit.scale
    noise = np.exp(fit.logarithms[4]) / weights * np.eye(len(rewards))
    solved = np.linalg.solve(kernel(played, played) + noise, k := kernel(played, probes))
    variance = kernel(probes, probes).diagonal() - (k * solved).sum(axis=0)
    return level + solved.T @ (np.clip(rewards, low, high) - level), spread * np.sqrt(variance)
