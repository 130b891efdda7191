"""The pipeline's pictures as JSON: one byte a value, in base64."""

from base64 import b64encode
from typing import Any

import numpy as np
from numpy.typing import NDArray

from locator.engine.pipeline import Pipeline

UNKNOWN = -128
CHANGE_STEPS_PER_DB = 4


def describe_view(pipeline: Pipeline) -> dict[str, Any]:
    view = pipeline.view()
    return {
        "nodes": list(pipeline.model.nodes),
        "extent": [float(edge) for edge in view.extent],
        "rows": view.heat.shape[0],
        "columns": view.heat.shape[1],
        "heat": _encode(view.heat * 100),
        "rss": _encode(view.rss),
        "change": _encode(view.change * CHANGE_STEPS_PER_DB),
        "delivery": _encode(view.delivery * 100),
    }


def _encode(values: NDArray[np.floating]) -> str:
    rounded = np.rint(values).clip(-127, 127)
    rounded[np.isnan(rounded)] = UNKNOWN
    return b64encode(rounded.astype(np.int8).tobytes()).decode()
