"""The sparse solvers against their peers, in CPU time on one thread: python -m benchmarks.solvers

Needs the extra ``bench`` and, for all but the simulated case, the recordings in DFL_DATASETS.
Each peer is timed, frame by frame, at the loosest of its own tolerances that reaches the gap, and
only after it has been compiled. Work that depends on the dictionary alone is left out wherever a
solver's interface allows.
"""

import argparse
import os
import resource
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from ingest.formats.folder import read_folder
from locator.engine import GroupLasso
from locator.engine.lab import Dataset, Plan
from locator.engine.lab.units import spoil
from locator.engine.simulator import OUTDOOR, Scene, survey
from locator.engine.simulator.scenes import perimeter
from locator.engine.solvers.pursuit import MatchingPursuit
from tests.support.lasso import paper_iteration, relative_gap

DATASETS = Path(os.environ.get("DFL_DATASETS", Path(__file__).parents[2] / "shared" / "data"))
GAP, PENALTY = 1e-4, 0.1
Problem = tuple[NDArray, NDArray, NDArray]  # D, groups, and the signals as rows
Solve = Callable[[NDArray, float, float], NDArray]  # y, lam, the solver's own tolerance


def problem(dataset: Dataset, **settings: object) -> Problem:
    train, test = spoil(dataset, Plan.parse(methods="iscpo", **settings).units()[0])
    atoms = np.nan_to_num(train, copy=False).reshape(len(train), -1).astype(float)
    atoms /= np.sqrt(np.vecdot(atoms, atoms))[:, None] + 1e-300
    return atoms.T, dataset.train_labels, np.nan_to_num(test).reshape(len(test), -1).astype(float)


def cpu_ms(work: Callable[[], object], rounds: int = 3) -> float:
    times = []
    for _ in range(rounds):
        started = time.process_time()
        work()
        times.append(time.process_time() - started)
    return 1000 * min(times)


def peer_ms(solve: Solve, task: Problem, lams: NDArray, sample: slice) -> float:
    D, groups, signals = task
    times = []
    for y, lam in zip(signals[sample], lams[sample], strict=True):
        ladder = 1e-2 * 0.2 ** np.arange(14)
        tol = next(t for t in ladder if relative_gap(D, groups, y, lam, solve(y, lam, t)) <= GAP)
        times.append(cpu_ms(partial(solve, y, lam, tol), rounds=2))
    return float(np.mean(times))


def ours_ms(solver: GroupLasso, task: Problem, lams: NDArray) -> tuple[float, float]:
    """A frame's time alone and in a batch, after checking a sample of the gaps."""
    D, groups, signals = task
    batch = solver.solve(signals.T, lams).T
    for y, lam, alpha in list(zip(signals, lams, batch, strict=True))[:: len(lams) // 20]:
        assert relative_gap(D, groups, y, lam, alpha) <= GAP
        assert relative_gap(D, groups, y, lam, solver.solve(y, lam)) <= GAP
    alone = cpu_ms(lambda: list(map(solver.solve, signals, lams)))
    return alone / len(lams), cpu_ms(lambda: solver.solve(signals.T, lams)) / len(lams)


def group_peers(D: NDArray, groups: NDArray) -> dict[str, Solve]:
    import celer
    import skglm

    sizes = np.bincount(groups).tolist()

    def solve(model: type, y: NDArray, lam: float, tol: float) -> NDArray:
        return model(groups=sizes, alpha=lam / len(y), tol=tol, fit_intercept=False).fit(D, y).coef_

    return {"celer": partial(solve, celer.GroupLasso), "skglm": partial(solve, skglm.GroupLasso)}


def report(name: str, alone: float, batch: float, peers: dict[str, float], note: str = "") -> None:
    best = min(peers.values())
    theirs = ", ".join(f"{peer} {ms:.2f}" for peer, ms in peers.items())
    print(
        f"{name}: {alone:.3f} ms alone ({best / alone:.1f}x), {batch:.3f} in a batch "
        f"({best / batch:.1f}x); {theirs}{note}",
        flush=True,
    )


def group_lasso(name: str, task: Problem, peer_frames: int = 35, paper: bool = False) -> None:
    D, groups, signals = task
    started = time.process_time()
    solver = GroupLasso(D, groups)
    note = f"; set-up {time.process_time() - started:.2f} s"
    lams = PENALTY * solver.lam_max(signals.T)
    ours = ours_ms(solver, task, lams)
    note += f", peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.2f} GB"
    sample = slice(None, None, max(len(lams) // peer_frames, 1))
    peers = {n: peer_ms(solve, task, lams, sample) for n, solve in group_peers(D, groups).items()}
    if paper:
        plain = partial(paper_iteration, D, groups, mu=1.01 * np.linalg.norm(D, 2) ** 2, tol=GAP)
        total = cpu_ms(lambda: list(map(plain, signals[::25], lams[::25])), rounds=1)
        note += f", the paper's iteration {total / len(lams[::25]):.0f} ms"
    report(f"{name}, {D.shape[0]} x {D.shape[1]}", *ours, peers, note)


def lasso_and_omp(name: str, task: Problem) -> None:
    from sklearn.linear_model import Lasso, orthogonal_mp_gram

    D, _, signals = task
    task, gram = (D, np.arange(D.shape[1]), signals), D.T @ D
    solver = GroupLasso(*task[:2])
    lams = PENALTY * solver.lam_max(signals.T)

    def lasso(y: NDArray, lam: float, tol: float) -> NDArray:
        model = Lasso(lam / len(y), fit_intercept=False, precompute=gram, tol=tol, max_iter=10**5)
        return model.fit(D, y, check_input=False).coef_

    peer = peer_ms(lasso, task, lams, slice(None, None, 5))
    report(f"ISTA, {name}", *ours_ms(solver, task, lams), {"scikit-learn": peer})

    pursuit, count = MatchingPursuit(D), len(signals)
    omp = partial(orthogonal_mp_gram, gram, n_nonzero_coefs=10)
    report(
        f"OMP, {name}",
        cpu_ms(lambda: [pursuit.solve(y[:, None], 10) for y in signals]) / count,
        cpu_ms(lambda: pursuit.solve(signals.T, 10)) / count,
        {"scikit-learn, in a batch": cpu_ms(lambda: omp(D.T @ signals.T)) / count},
    )


def large_problem() -> Problem:
    scene = Scene(tuple(map(str, range(64))), perimeter(19, 19, 64), environment=OUTDOOR)
    dataset = Dataset.from_survey(survey(scene, scene.grid(20, 20), frames=28), test_frames=1)
    D, groups, signals = problem(dataset, snr="clean")
    return D, groups, signals[::5]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large", action="store_true", help="64 nodes and 400 cells, simulated")
    if parser.parse_args().large:
        group_lasso("64 nodes, 400 cells (simulated)", large_problem(), peer_frames=3)
        return
    outdoor = Dataset.from_survey(read_folder(DATASETS / "outdoor")[0])
    clean, noisy = problem(outdoor, snr="clean"), problem(outdoor, snr=0)
    group_lasso("clean", clean, paper=True)
    group_lasso("0 dB on the frames", problem(outdoor, snr=0, noise_on="test"))
    group_lasso("0 dB on both", noisy, paper=True)
    D, groups, signals = problem(outdoor, snr=-5)
    group_lasso("-5 dB on both", (D, groups, signals[::4]), peer_frames=10)
    group_lasso("4 nodes", problem(outdoor.with_nodes("4"), snr="clean"), peer_frames=18)
    lasso_and_omp("clean", clean)
    lasso_and_omp("0 dB on both", noisy)


if __name__ == "__main__":
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        main()
