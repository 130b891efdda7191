"""A survey split into training and test frames, by the BE-CNN paper's protocol."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..frames import to_dbm
from ..survey import Survey

TRAIN_FRAMES = 25
TEST_FRAMES = 5


@dataclass(frozen=True, slots=True)
class Dataset:
    """``train`` and ``test`` are (n, C, N, N) background-eliminated dB, NaN where not heard.

    Labels index the (K, 2) ``cells``. Adding the (C, N, N) ``background`` gives raw dBm.
    """

    ids: tuple[str, ...]
    nodes: NDArray[np.float64]
    cells: NDArray[np.float64]
    background: NDArray[np.float32]
    train: NDArray[np.float32]
    train_labels: NDArray[np.intp]
    test: NDArray[np.float32]
    test_labels: NDArray[np.intp]

    @classmethod
    def from_survey(
        cls, survey: Survey, train_frames: int = TRAIN_FRAMES, test_frames: int = TEST_FRAMES
    ) -> Self:
        """Each standing trial loses its partial first and last frames. Its last ``test_frames``
        are for testing, and its first ``train_frames``, or as many as remain, for training."""
        cells, background = survey.cells, _background(survey)
        if len(cells) < 2:
            raise InputError(
                f"a benchmark needs standing trials at 2 or more cells; this site has {len(cells)}"
            )
        labels = {tuple(cell): label for label, cell in enumerate(cells.tolist())}
        trials = survey.of_kind("standing")
        trial_labels = np.array([labels[tuple(trial.position or ())] for trial in trials])
        whole = [trial.recording.rss[1:-1] for trial in trials]
        train = [rss[:-test_frames][:train_frames] for rss in whole]
        test = [rss[-test_frames:] for rss in whole]
        train_labels = trial_labels.repeat([len(part) for part in train])
        for trial, label in zip(trials, trial_labels, strict=True):
            if label not in train_labels:
                raise InputError(
                    f"{trial.name} has {len(trial.recording)} frames, too few to split: a cell "
                    f"needs {test_frames + 3} (two partial, {test_frames} to test and one to train)"
                )
        return cls(
            survey.nodes,
            survey.positions,
            cells,
            background,
            to_dbm(np.concatenate(train)) - background,
            train_labels,
            to_dbm(np.concatenate(test)) - background,
            trial_labels.repeat([len(part) for part in test]),
        )

    def choose(self, subset: str) -> NDArray[np.intp]:
        """The nodes that "all", a count, or ids joined by "+" stands for.

        A count takes nodes at even steps round the site, starting from the first.
        """
        total = len(self.ids)
        if subset == "all":
            return np.arange(total)
        if "+" in subset:
            wanted = {name.strip() for name in subset.split("+")}
            if unknown := wanted - set(self.ids):
                raise InputError(f"the site has no node {min(unknown)!r:.40}")
            if len(wanted) > 1:
                return np.flatnonzero([name in wanted for name in self.ids])
        elif subset.isdecimal() and len(subset) < 6 and 2 <= int(subset) <= total:
            x, y = (self.nodes - self.nodes.mean(axis=0)).T
            angles = np.arctan2(y, x)
            around = np.argsort((angles - angles[0]) % (2 * np.pi), kind="stable")
            return np.sort(around[np.arange(int(subset)) * total // int(subset)])
        raise InputError(
            f"nodes must be all, a count from 2 to {total} or ids joined by +, not {subset!r:.40}"
        )

    def with_nodes(self, subset: str) -> Self:
        kept = self.choose(subset)
        if len(kept) == len(self.ids):
            return self
        links = (..., kept[:, None], kept)
        return replace(
            self,
            ids=tuple(self.ids[node] for node in kept),
            nodes=self.nodes[kept],
            background=self.background[links],
            train=self.train[links],
            test=self.test[links],
        )

    def noise_sd(self, snr: float | None, reference: str = "be") -> float:
        """The noise in dB that is ``snr`` below the mean square of the training readings."""
        if snr is None:
            return 0.0
        readings = self.train + self.background if reference == "raw" else self.train
        return float(np.sqrt(np.nanmean(np.square(readings, dtype=float)) / 10 ** (snr / 10)))


def _background(survey: Survey) -> NDArray[np.float32]:
    """The mean vacant frame; NaN for a link that was never heard."""
    vacant = [trial.recording.rss for trial in survey.of_kind("vacant")]
    if not vacant:
        raise InputError("a benchmark needs a vacant trial")
    totals, counts = np.zeros((2, *vacant[0].shape[1:]))
    for rss in vacant:
        for start in range(0, len(rss), 1024):
            readings = to_dbm(rss[start : start + 1024])
            totals += np.nansum(readings, axis=0)
            counts += np.isfinite(readings).sum(axis=0)
    return (totals / np.where(counts, counts, np.nan)).astype(np.float32)
