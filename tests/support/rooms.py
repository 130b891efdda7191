"""Small simulated rooms for the methods and the lab."""

from functools import cache

from locator.engine.lab import Dataset
from locator.engine.simulator import OUTDOOR, Scene, survey
from locator.engine.simulator.scenes import perimeter


def yard_scene(nodes=12, channels=(0,)):
    cells = [(x, y) for y in (1.0, 2.0) for x in (1.0, 2.0, 3.0)]
    ids = tuple(str(number + 1) for number in range(nodes))
    return Scene(ids, perimeter(4, 3, nodes), channels, OUTDOOR, cells=cells).changed(drift_db=0)


@cache
def yard_survey(nodes=12, channels=(0,)):
    """Six cells, each with 12 frames to train on and 5 to test."""
    return survey(yard_scene(nodes, channels), frames=19, vacant_frames=30)


def yard(nodes=12, channels=(0,)):
    return Dataset.from_survey(yard_survey(nodes, channels))
