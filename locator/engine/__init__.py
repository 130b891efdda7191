"""The maths: arrays in, typed results out. Nothing here imports Django.

The names below load on first use, so that the gateway agent can import the frame type without
SciPy and a command starts without the methods that it does not run.
"""

import importlib
from typing import Any

_HOMES = {
    "Frame": "frames",
    "GroupLasso": "solvers.group_lasso",
    "InputError": "errors",
    "Pipeline": "pipeline",
    "Recording": "frames",
    "SiteModel": "pipeline",
    "Survey": "survey",
    "Trial": "survey",
    "calibrate": "pipeline",
    "create_method": "methods",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
