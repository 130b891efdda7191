"""The one causal pipeline: background, presence, estimate, count, track and health."""

from .model import SiteModel, calibrate
from .runner import Pipeline

__all__ = ["Pipeline", "SiteModel", "calibrate"]
