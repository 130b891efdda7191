import numpy as np
import pytest

from ingest.formats.folder import read_folder
from locator.engine.lab import Dataset
from locator.engine.methods import create_method
from locator.engine.solvers.group_lasso import GroupLasso
from tests.support.lasso import objective, paper_iteration


def test_iscpo_reaches_the_objective_of_the_papers_iteration_and_of_skglm(datasets, monkeypatch):
    # Interpreted, skglm solves these few problems sooner than it could be compiled.
    monkeypatch.setenv("NUMBA_DISABLE_JIT", "1")
    import skglm

    data = Dataset.from_survey(read_folder(datasets / "outdoor")[0])
    method = create_method("iscpo").fit(data.train, data.train_labels)
    D, groups = method.dictionary_.astype(float), method.groups_
    solver, mu = GroupLasso(D, groups), 1.01 * np.linalg.norm(D, 2) ** 2
    for frame in data.test[[24, 72]]:
        y = np.nan_to_num(frame[method.heard_]).astype(float)
        lam = 0.1 * solver.lam_max(y)
        peer = skglm.GroupLasso(np.bincount(groups).tolist(), lam / len(y), fit_intercept=False)
        ours = objective(D, groups, y, lam, solver.solve(y, lam, 1e-7))
        assert ours < 0.4 * y @ y
        for alpha in (paper_iteration(D, groups, y, lam, mu, 1e-5), peer.fit(D, y).coef_):
            assert objective(D, groups, y, lam, alpha) == pytest.approx(ours, rel=1e-4)
