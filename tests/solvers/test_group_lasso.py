import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from locator.engine import GroupLasso, InputError
from locator.engine.solvers import blocks
from locator.engine.solvers.directions import solve_with_momentum
from tests.support.lasso import group_norms, objective, paper_iteration, relative_gap

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

KINDS = ("plain", "coherent", "low rank", "repeated", "scaled", "whole numbers")


def awkward_problem(seed, kind, signals=1):
    """Unsorted, unequal groups with odd labels, some zero columns, and any shape."""
    rng = np.random.default_rng(seed)
    m, n = rng.integers(1, 60, 2)
    groups = 7 * rng.integers(0, rng.integers(1, 2 * n + 1), n) - 20
    D = rng.normal(size=(m, n))
    if kind == "coherent":
        D = 0.03 * D + rng.normal(size=(m, 1))
    elif kind == "low rank":
        D = rng.normal(size=(m, 3)) @ rng.normal(size=(3, n))
    elif kind == "repeated":
        D = D[:, rng.integers(0, n // 3 + 1, n)]
    elif kind == "scaled":
        D *= 10.0 ** rng.uniform(-3, 3, n)
    elif kind == "whole numbers":
        D = rng.integers(-1, 2, (m, n))
    D[:, 1:][:, rng.random(n - 1) < 0.1] = 0
    mix = rng.normal(size=(n, signals)) * (rng.random((n, signals)) < 0.2)
    Y = D @ mix + rng.normal(size=(m, signals)) * 10.0 ** rng.uniform(-3, 1)
    return D, groups, Y * 10.0 ** rng.uniform(-6, 6)


def assert_within_gap(D, groups, Y, share, tol):
    solver = GroupLasso(D, groups)
    lams = share * solver.lam_max(Y) + 1e-200
    for y, lam, alpha in zip(Y.T, lams, solver.solve(Y, lams, tol).T, strict=True):
        assert relative_gap(D, groups, y, lam, alpha) <= tol


@settings(max_examples=250, deadline=None, derandomize=True)
@given(
    st.integers(0, 10**6),
    st.sampled_from(KINDS),
    st.sampled_from([1.5, 0.999, 0.5, 0.1, 1e-2, 1e-4]),
    st.sampled_from([1e-2, 1e-4, 1e-8]),
)
def test_it_reaches_the_gap_on_any_dictionary(seed, kind, share, tol):
    assert_within_gap(*awkward_problem(seed, kind), share, tol)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(3))
def test_it_reaches_the_gap_for_every_signal_of_a_batch(seed, kind):
    assert_within_gap(*awkward_problem(seed, kind, signals=70), np.geomspace(0.01, 1.2, 70), 1e-4)


@pytest.mark.parametrize("kind", KINDS)
def test_it_reaches_the_gap_with_almost_no_penalty(kind):
    for seed in range(25):
        assert_within_gap(*awkward_problem(seed, kind), 1e-8, 1e-6)


@pytest.mark.parametrize("size", [1, 10])
def test_it_reaches_the_gap_when_most_groups_are_active(size):
    rng = np.random.default_rng(0)
    D, Y = rng.normal(size=(250, 300)), rng.normal(size=(250, 3))
    assert_within_gap(D, np.arange(300) // size, Y, 0.05, 1e-6)


def test_damped_rounds_alone_solve_a_dense_problem():
    rng = np.random.default_rng(0)
    D, y, groups = rng.normal(size=(250, 300)), rng.normal(size=250), np.arange(300) // 10
    prepared, y = blocks.Blocks(D, groups), y / np.linalg.norm(y)
    correlations = prepared.atoms @ y
    lam = 0.2 * prepared.norms(correlations).max()
    code, solved = solve_with_momentum(prepared, correlations, np.zeros(300), lam, 5e-5)
    assert solved and np.count_nonzero(code) > 250
    assert relative_gap(prepared.atoms.T, groups, y, lam, code) <= 1e-4


@pytest.mark.parametrize("signals", [2, 70])
def test_it_needs_no_gram_matrix(monkeypatch, signals):
    monkeypatch.setattr(blocks, "MAX_GRAM_ATOMS", 0)
    assert_within_gap(*awkward_problem(5, "coherent", signals), 0.01, 1e-6)


def test_it_agrees_with_the_papers_iteration():
    rng = np.random.default_rng(1)
    D, y, groups = rng.normal(size=(30, 40)), rng.normal(size=30), rng.integers(0, 9, 40)
    lam = 0.4 * group_norms(D.T @ y, groups).max()
    expected = paper_iteration(D, groups, y, lam, 1.01 * np.linalg.norm(D, 2) ** 2, 1e-12)
    assert 0 < np.count_nonzero(expected) < 40
    assert GroupLasso(D, groups).solve(y, lam, 1e-12) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("shape", [(8, 20), (20, 8)])
def test_no_penalty_is_least_squares(shape):
    rng = np.random.default_rng(2)
    D, y, groups = rng.normal(size=shape), rng.normal(size=shape[0]), np.arange(shape[1]) // 3
    best = objective(D, groups, y, 0, np.linalg.lstsq(D, y)[0])
    assert objective(D, groups, y, 0, GroupLasso(D, groups).solve(y, 0)) == pytest.approx(best)


def test_nothing_to_explain_gives_zeros():
    solver = GroupLasso(np.eye(3), [0, 0, 1])
    assert solver.solve(np.zeros(3), 0).tolist() == [0, 0, 0]
    assert solver.solve(np.ones(3), np.inf).tolist() == [0, 0, 0]
    assert solver.solve(np.zeros((3, 0)), 1).shape == (3, 0)
    assert GroupLasso(np.zeros((3, 2)), [0, 1]).solve(np.ones(3), 0.1).tolist() == [0, 0]


def test_a_relative_penalty_is_a_share_of_the_largest():
    solver, y = GroupLasso(np.eye(3), [0, 0, 1]), np.array([3.0, 4.0, 1.0])
    assert solver.lam_max(y) == pytest.approx(5)
    assert solver.solve(y, 0.5, relative=True) == pytest.approx([1.5, 2, 0])
    assert y.tolist() == [3, 4, 1]


@pytest.mark.parametrize(
    ("D", "groups", "y", "lam", "cause"),
    [
        ([1, 2], [0, 1], [1], 1, "D must be a dense matrix"),
        ([[1j, 2]], [0, 1], [1], 1, "of real numbers"),
        ([[1, 2]], [0, 1], np.array([1j]), 1, "y must be real"),
        ([[1, 2]], [0], [1], 1, "each of D's 2 columns"),
        ([[1, np.nan]], [0, 1], [1], 1, "D holds NaN"),
        ([[1, 2]], [0, 1], [1, 2], 1, "y must have 1 rows"),
        ([[1, 2]], [0, 1], [np.inf], 1, "y holds NaN"),
        ([[1, 2]], [0, 1], [1], -1, "must not be negative"),
        ([[1, 2]], [0, 1], [1], np.nan, "must not be negative"),
        ([[1, 2]], [0, 1], [[1, 2]], [1, 2, 3], "one for each signal"),
    ],
)
def test_bad_input_is_named(D, groups, y, lam, cause):
    with pytest.raises(InputError, match=cause):
        GroupLasso(D, groups).solve(y, lam)
