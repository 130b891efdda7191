import numpy as np
import pytest
from scipy.optimize import linprog
from sklearn.linear_model import Lasso, orthogonal_mp

from locator.engine import GroupLasso
from locator.engine.solvers.pursuit import BasisPursuit, MatchingPursuit


def problem(m, n):
    rng = np.random.default_rng(m)
    D = rng.normal(size=(m, n)) + rng.normal(size=(m, 1))
    D /= np.linalg.norm(D, axis=0)
    return D, 5 * D[:, :4] + D[:, 4:8] + 0.2 * rng.normal(size=(m, 4))


@pytest.mark.parametrize("shape", [(20, 50), (50, 20)])
def test_matching_pursuit_agrees_with_scikit_learn(shape):
    D, Y = problem(*shape)
    assert MatchingPursuit(D).solve(Y, 6) == pytest.approx(orthogonal_mp(D, Y, n_nonzero_coefs=6))


def test_matching_pursuit_stops_at_an_exact_fit():
    D = np.array([[0, 1, 1, 0], [0, 0, 0, 1.0], [0, 0, 0, 0]])
    alpha = MatchingPursuit(D).solve(np.array([[2.0, 0], [0, 0], [0, 0]]), 3)
    assert alpha == pytest.approx(np.array([[0, 0], [2, 0], [0, 0], [0, 0]]))


@pytest.mark.parametrize("shape", [(20, 50), (50, 20)])
def test_basis_pursuit_agrees_with_a_linear_program(shape):
    D, Y = problem(*shape)
    full = np.hstack([D, np.eye(len(D))])
    for y, alpha in zip(Y.T, BasisPursuit(D).solve(Y, tol=1e-3).T, strict=True):
        least = linprog(np.ones(2 * full.shape[1]), A_eq=np.hstack([full, -full]), b_eq=y).fun
        assert np.abs(alpha).sum() + np.abs(y - D @ alpha).sum() == pytest.approx(least, rel=2e-3)


def test_groups_of_one_are_scikit_learns_lasso():
    D, Y = problem(20, 50)
    expected = Lasso(0.3 / 20, fit_intercept=False, tol=1e-12, max_iter=10**5).fit(D, Y).coef_.T
    assert expected.any()
    assert GroupLasso(D, range(50)).solve(Y, 0.3, 1e-12) == pytest.approx(expected, abs=1e-5)
