"""The group lasso from its definition, to hold the solver against."""

import numpy as np


def group_norms(values, groups):
    labels = np.unique(groups, return_inverse=True)[1]
    return np.sqrt(np.bincount(labels, values**2))


def objective(D, groups, y, lam, alpha):
    return 0.5 * np.sum((y - D @ alpha) ** 2) + lam * group_norms(alpha, groups).sum()


def relative_gap(D, groups, y, lam, alpha):
    """The duality gap over 0.5*||y||^2, at the residual scaled into the dual's feasible set."""
    residual = y - D @ alpha
    point = residual / max(1, group_norms(D.T @ residual, groups).max() / lam)
    dual = 0.5 * y @ y - 0.5 * np.sum((y - point) ** 2)
    return (objective(D, groups, y, lam, alpha) - dual) / (0.5 * y @ y)


def paper_iteration(D, groups, y, lam, mu, tol):
    """Algorithm 1 of the ISCPO paper, until the gap is within ``tol``."""
    labels = np.unique(groups, return_inverse=True)[1]
    alpha = np.zeros(D.shape[1])
    while relative_gap(D, groups, y, lam, alpha) > tol:
        for _ in range(20):
            b = alpha + D.T @ (y - D @ alpha) / mu
            norms = np.sqrt(np.bincount(labels, b * b)) + 1e-300
            alpha = b * np.maximum(1 - lam / mu / norms, 0)[labels]
    return alpha
