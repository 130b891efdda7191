"""Simulated radios, for the demo, for tests and for trying a layout before buying hardware."""

from .people import Visitor, along, crowd, route, sweep, wander
from .radio import Simulator
from .scenes import INDOOR, OUTDOOR, PRESETS, Environment, Scene, preset
from .surveys import survey

__all__ = [
    "INDOOR",
    "OUTDOOR",
    "PRESETS",
    "Environment",
    "Scene",
    "Simulator",
    "Visitor",
    "along",
    "crowd",
    "preset",
    "route",
    "survey",
    "sweep",
    "wander",
]
