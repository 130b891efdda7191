"""The one registry of methods. Each is imported when it is first asked for."""

import importlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from numpy.typing import ArrayLike

from ..errors import InputError
from .base import Method, Progress
from .options import Option, options_of

__all__ = ["METHODS", "Method", "MethodInfo", "Progress", "check_options", "create_method"]


@dataclass(frozen=True, slots=True)
class MethodInfo:
    label: str
    summary: str
    path: str
    needs_cells: bool = True

    @property
    def implementation(self) -> type[Method]:
        module, name = self.path.split(".")
        return getattr(importlib.import_module(f"{__name__}.{module}"), name)

    @property
    def options(self) -> dict[str, Option]:
        return options_of(self.implementation)


METHODS = {
    "auto": MethodInfo(
        "Automatic", "Denoised fingerprints, proof against outliers. The default.", "auto.Auto"
    ),
    "iscpo": MethodInfo("ISCPO", "Group lasso with one group for each cell.", "sparse.Iscpo"),
    "ista": MethodInfo("ISTA", "Sparse coding with an l1 penalty.", "sparse.Ista"),
    "omp": MethodInfo("OMP", "Greedy sparse coding by orthogonal matching pursuit.", "sparse.Omp"),
    "bp": MethodInfo("Basis pursuit", "The code of least l1 norm that fits.", "sparse.Bp"),
    "cnn": MethodInfo("BE-CNN", "A convolutional network on the frame as an image.", "cnn.Cnn"),
    "knn": MethodInfo("KNN", "A vote among the nearest training frames.", "knn.Knn"),
    "svm": MethodInfo("SVM", "Support vector machines, one for each pair of cells.", "svm.Svm"),
    "autoencoder": MethodInfo(
        "Autoencoder", "A deep autoencoder, tuned to classify.", "autoencoder.Autoencoder"
    ),
    "rti": MethodInfo(
        "RTI", "Radio tomographic imaging, which needs no survey.", "rti.Rti", needs_cells=False
    ),
}


def check_options(name: str, options: Mapping[str, Any]) -> dict[str, Any]:
    """The options in their own types, or an ``InputError`` for a wrong method, name or value."""
    if name not in METHODS:
        raise InputError(f"unknown method {name!r:.40}; choose from {', '.join(METHODS)}")
    known = METHODS[name].options
    if unknown := options.keys() - known.keys():
        has = ", ".join(known) or "none"
        raise InputError(f"{name} has no option {min(unknown)!r:.40}; it has {has}")
    return {key: known[key].parse(key, value) for key, value in options.items()}


def create_method(
    name: str, nodes: ArrayLike | None = None, cells: ArrayLike | None = None, **options: Any
) -> Method:
    """An untrained method for (N, 2) node and (K, 2) cell positions in metres."""
    checked = check_options(name, options)
    return METHODS[name].implementation(nodes=nodes, cells=cells, **checked)
