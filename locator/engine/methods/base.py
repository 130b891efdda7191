"""What every method has in common: scikit-learn's estimator protocol, without importing it."""

import dataclasses
from collections.abc import Callable, Mapping
from math import isqrt
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..errors import InputError
from .options import options_of

Progress = Callable[[float, str], None]
_CHUNK = 256  # Frames scored at once, which bounds the memory that it takes.


def no_progress(share: float, message: str) -> None:
    """The progress callback of a caller that does not care."""


@dataclasses.dataclass(eq=False, repr=False)
class Method:
    """Tells from a frame in which cell somebody stands.

    ``nodes`` is (N, 2) and ``cells`` is (K, 2), in metres. Frames are (n, C, N, N) or (n, N, N)
    background-eliminated dB with NaN where nothing was heard, or the same flattened to
    (n, features). Labels index ``cells``; without ``cells`` they may be anything, and ``locate``
    is not available.

    A subclass is a dataclass whose fields are its options. It implements ``_fit`` and ``_scores``
    and keeps all that it learns as arrays in attributes that end in an underscore.
    """

    nodes: Any = None
    cells: Any = None

    def _fit(self, frames: NDArray[np.float32], labels: NDArray, progress: Progress) -> None:
        """Learn from (n, C, N, N) frames whose labels count from 0 without a gap."""
        raise NotImplementedError

    def _scores(self, frames: NDArray[np.float32]) -> NDArray:
        """(n, labels): the higher, the likelier."""
        raise NotImplementedError

    def _prepare(self) -> None:
        """Derive, after fitting or loading, whatever is not worth storing."""

    def fit(self, X: ArrayLike, y: ArrayLike, progress: Progress | None = None) -> Self:
        for name, described in options_of(self).items():
            described.parse(name, getattr(self, name))
        for name, places in (("nodes", self.nodes), ("cells", self.cells)):
            if places is not None and (np.shape(places)[1:] != (2,) or np.isnan(places).any()):
                raise InputError(f"{name} must be positions: an x and a y in each row")
        frames, labels = self._frames(X), np.asarray(y)
        if not len(frames) or labels.shape != (len(frames),):
            raise InputError("training needs at least one frame, and one label for each frame")
        if np.isnan(frames).all():
            raise InputError("nothing was heard in the training frames")
        seen, labels = np.unique(labels, return_inverse=True)
        classes = seen if self.cells is None else np.arange(len(self.cells))
        if not np.isin(seen, classes).all():
            raise InputError(f"labels must be indices of the {len(classes)} cells")
        self.classes_, self.trained_ = classes, np.searchsorted(classes, seen)
        self.frame_shape_ = np.array(frames.shape[1:])
        self._fit(frames, labels, progress or no_progress)
        self._prepare()
        return self

    def decision_function(self, X: ArrayLike) -> NDArray[np.float64]:
        """(n, K) scores. A cell that had no training frame scores minus infinity."""
        frames = self._fitted_frames(X)
        scores = np.full((len(frames), len(self.classes_)), -np.inf)
        for start in range(0, len(frames), _CHUNK):
            rows = slice(start, start + _CHUNK)
            scores[rows, self.trained_] = self._scores(frames[rows])
        return scores

    def predict(self, X: ArrayLike) -> NDArray:
        best = self.decision_function(X).argmax(axis=1)
        return self.classes_[best]

    def score(self, X: ArrayLike, y: ArrayLike) -> float:
        """The share of frames that are given the right cell."""
        return float(np.mean(self.predict(X) == np.asarray(y)))

    def locate(self, x: ArrayLike, count: int = 1) -> NDArray[np.float64]:
        """(k, 2) metres: where up to ``count`` people are in one frame, the likeliest first.

        A frame in which nothing was heard gives no place.
        """
        frame = self._fitted_frames(np.asarray(x)[None])
        if count < 1 or np.isnan(frame).all():
            return np.empty((0, 2))
        return self._places(frame, count)

    def _places(self, frame: NDArray[np.float32], count: int) -> NDArray[np.float64]:
        if self.cells is None:
            raise InputError("locating needs the positions of the cells")
        return np.asarray(self.cells, np.float64)[self.trained_[self._occupied(frame, count)]]

    def _occupied(self, frame: NDArray[np.float32], count: int) -> NDArray[np.intp]:
        """The labels of up to ``count`` occupied cells in a (1, C, N, N) frame."""
        return np.argsort(-self._scores(frame)[0], kind="stable")[:count]

    def to_arrays(self) -> dict[str, NDArray]:
        learned = {name: value for name, value in vars(self).items() if name.endswith("_")}
        return {name[:-1]: np.asarray(value) for name, value in learned.items()}

    def load_arrays(self, arrays: Mapping[str, NDArray]) -> Self:
        vars(self).update({f"{name}_": value for name, value in arrays.items()})
        self._prepare()
        return self

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}

    def set_params(self, **params: Any) -> Self:
        if unknown := params.keys() - self.get_params().keys():
            raise InputError(f"{type(self).__name__} has no option {min(unknown)}")
        vars(self).update(params)
        return self

    def clone(self) -> Self:
        """An untrained method with the same geometry and options."""
        return dataclasses.replace(self)

    def __repr__(self) -> str:
        options = ", ".join(f"{name}={getattr(self, name)!r}" for name in options_of(self))
        return f"{type(self).__name__}({options})"

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, InputTags, Tags, TargetTags

        return Tags(
            estimator_type="classifier",
            target_tags=TargetTags(required=True),
            classifier_tags=ClassifierTags(),
            input_tags=InputTags(three_d_array=True, allow_nan=True),
        )

    def _fitted_frames(self, X: ArrayLike) -> NDArray[np.float32]:
        if not hasattr(self, "frame_shape_"):
            raise InputError("the method has not been trained: call fit first")
        frames, trained = self._frames(X), tuple(self.frame_shape_.tolist())
        if frames.shape[1:] != trained:
            raise InputError(f"frames are {frames.shape[1:]}, but training frames were {trained}")
        return frames

    def _frames(self, X: ArrayLike) -> NDArray[np.float32]:
        """A (n, C, N, N) copy, with NaN on the diagonal and for whatever is not finite."""
        given = np.asarray(X, np.float32)
        if given.ndim < 2:
            raise InputError("frames must be (n, C, N, N), (n, N, N) or (n, features)")
        width, flat = given.shape[-1], given.ndim == 2
        size = len(self.nodes) if self.nodes is not None else isqrt(width) if flat else width
        channels, rest = divmod(int(np.prod(given.shape[1:])), max(size * size, 1))
        if size < 2 or rest or not channels or not (flat or given.shape[-2:] == (size, size)):
            raise InputError(
                f"frames of the shape {given.shape[1:]} are not whole {size} x {size} matrices "
                "of receivers and transmitters"
            )
        frames = given.reshape(len(given), channels, size, size)
        return np.where(np.isfinite(frames) & ~np.eye(size, dtype=bool), frames, np.float32("nan"))
