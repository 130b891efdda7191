"""What to suggest to the person who calibrates: the next cell, and a route."""

from dataclasses import dataclass

import numpy as np

from locator.models import Dictionary
from sites.models import Layout, Site, Trial

LANE_WIDTH = 1.2  # Metres.
MOST_LANES = 8
WALL_MARGIN = 0.12  # Of the area's width and depth.


@dataclass(frozen=True, slots=True)
class Cell:
    """``number`` counts from 1. ``state`` is todo, done or redo."""

    number: int
    x: float
    y: float
    state: str


def survey_cells(site: Site, newest: Dictionary | None) -> list[Cell]:
    """The layout's cells. One is to redo if ``newest`` says so of the trial still in use."""
    standing = site.trials.filter(enabled=True, kind=Trial.Kind.STANDING)
    stood = {(x, y): created for x, y, created in standing.values_list("x", "y", "created")}
    states = dict.fromkeys(stood, "done")
    for row in newest.report.get("cells", []) if newest else []:
        place = row["x"], row["y"]
        if newest and row["redo"] and place in stood and stood[place] < newest.created:
            states[place] = "redo"
    cells = site.layout.cells if site.layout else []
    return [
        Cell(number, cell["x"], cell["y"], states.get((cell["x"], cell["y"]), "todo"))
        for number, cell in enumerate(cells, 1)
    ]


def next_cell(cells: list[Cell], last: list[float] | None) -> Cell | None:
    """The nearest cell that still needs a visit, so that nobody crosses the room for each."""
    waiting = [cell for cell in cells if cell.state != "done"]
    if not waiting or last is None:
        return next(iter(waiting), None)
    return min(waiting, key=lambda cell: round(np.hypot(cell.x - last[0], cell.y - last[1]), 2))


def suggested_route(layout: Layout) -> list[list[float]]:
    """Up and down the longer side of the area, in lanes."""
    low, high = layout.positions.min(axis=0), layout.positions.max(axis=0)
    low, high = low + WALL_MARGIN * (high - low), high - WALL_MARGIN * (high - low)
    along = int(np.argmax(high - low))
    across = 1 - along
    lanes = int(np.clip(round((high - low)[across] / LANE_WIDTH) + 1, 2, MOST_LANES))
    points = np.empty((lanes, 2, 2))
    points[:, :, across] = np.linspace(low[across], high[across], lanes)[:, None]
    points[0::2, :, along] = low[along], high[along]
    points[1::2, :, along] = high[along], low[along]
    return points.reshape(-1, 2).round(1).tolist()
