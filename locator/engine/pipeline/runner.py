"""One frame in, one result out."""

import math

import numpy as np

from ..errors import InputError
from ..frames import NOT_HEARD, Frame
from ..methods.rti import Rti
from ..results import Result, Target, View
from .clock import Tick
from .evidence import Observation
from .model import SiteModel
from .state import State

# Tracks move on every frame. The rest runs at least this often, and on every frame while the count
# of people is in question.
REVIEW_FRAMES = 7
REVIEW_SECONDS = 1.2


class Pipeline:
    """Locates people in a site's frames, one after another.

    A result depends only on the model and the frames so far. ``state`` is what ``save`` returned
    for the same model; carrying on from it gives exactly what never stopping would have.
    """

    def __init__(self, model: SiteModel, state: bytes | None = None) -> None:
        self.model = model
        nothing_heard = np.full_like(model.vacant.levels[0], NOT_HEARD)
        self._state = State.from_bytes(model, state) if state else State.start(model, nothing_heard)
        self._health = self._state.monitor.health(model)

    def step(self, frame: Frame) -> Result:
        """``frame`` must be on the model's axes: see ``Recording.aligned``."""
        model = self.model
        shape = (len(model.channels), len(model.nodes), len(model.nodes))
        if frame.rss.shape != shape:
            raise InputError(f"the frame has the shape {frame.rss.shape}; the site's is {shape}")
        if not math.isfinite(frame.time):
            raise InputError("the frame's time is not a number")
        rss = model.grid.mesh.split(frame.rss).astype(np.float32)
        if self._state.clock.time is None:
            self._state = State.start(model, rss)
        state = self._state
        state.rss = rss
        tick = state.clock.tick(frame.time)

        background, crowd = state.background, state.crowd
        seen = background.observe(model, rss, tick)
        state.unreviewed += tick.seconds
        state.light_frames += 1
        due = state.light_frames >= REVIEW_FRAMES or state.unreviewed >= REVIEW_SECONDS
        if due or background.new_frames or crowd.unsettled(seen):
            seen = background.reassess(model, seen, crowd.effect(model))
            crowd.follow(model, seen, tick, brief=False)
            self._review(seen, tick)
        else:
            crowd.follow(model, seen, tick, brief=True)
        self._watch(tick)
        return Result(frame.time, self._targets(tick), crowd.presence, self._health)

    def view(self) -> View:
        state, grid = self._state, self.model.grid
        heat = np.zeros(grid.shape, np.float32)
        for track in state.crowd.tracks:
            # A root shows the places that are merely possible, as well as the likeliest.
            heat = np.maximum(heat, (track.belief / track.belief.max()) ** 0.2 * track.confidence)
        heard = state.rss != NOT_HEARD
        counts = heard.sum(axis=0, dtype=np.float32)
        counts[counts == 0] = np.nan
        pictures = np.where(heard, [state.rss, state.rss - state.background.level], 0)
        rss, change = grid.mesh.join(pictures.sum(axis=1) / counts)
        (x0, y0), (x1, y1) = grid.low, grid.high
        return View(heat, (x0, y0, x1, y1), rss, change, grid.mesh.join(state.monitor.delivery))

    def save(self) -> bytes:
        return self._state.to_bytes(self.model)

    def _review(self, seen: Observation, tick: Tick) -> None:
        """Change the count of people, and let the background learn from what they leave over."""
        model, state = self.model, self._state
        seconds, state.unreviewed, state.light_frames = state.unreviewed, 0.0, 0
        if seen.pairs < 1:  # Hearing nothing is no evidence that somebody has left.
            return
        if state.background.discounts(model, seen):
            return
        if state.crowd.prune(model, seen, seconds):
            state.background.reconsider()
            return
        while not (shelter := state.crowd.search(model, seen, seconds)):
            seen = state.background.reassess(model, seen, state.crowd.effect(model))
        state.background.learn(model, state.rss, seen, seconds + min(tick.gap, 60), shelter)

    def _watch(self, tick: Tick) -> None:
        state = self._state
        if state.monitor.hear(self.model, state.rss, state.background.level, tick):
            self._health = state.monitor.health(self.model)
            if self._health.deaf and not state.background.weight.any():
                state.crowd.tracks.clear()

    def _targets(self, tick: Tick) -> tuple[Target, ...]:
        model, tracks = self.model, self._state.crowd.tracks
        places = [track.position(model.grid, tick) for track in tracks]
        sigmas = [track.sigma for track in tracks]
        if model.trained and tracks:
            for index, place in _pair(places, self._method_places(len(tracks))):
                sigmas[index] = math.hypot(sigmas[index], math.dist(place, places[index]))
                places[index] = place
        return tuple(
            Target(track.id, x, y, sigma, track.confidence)
            for track, (x, y), sigma in zip(tracks, places, sigmas, strict=True)
        )

    def _method_places(self, count: int) -> list[list[float]]:
        model, background = self.model, self._state.background
        assert model.trained
        rss = self._state.rss
        # A missed reading is stood in for by the link's latest, where that is recent.
        held = np.where(background.weight > 0.1, background.change, np.nan)[:, None]
        change = np.where(rss != NOT_HEARD, rss - background.level, held)
        if isinstance(model.trained, Rti):  # The classic method keeps its vacant recording.
            change += background.level - model.vacant.levels[0]
        return model.trained.locate(model.grid.mesh.join(change), count).tolist()


def _pair(tracked: list[list[float]], found: list[list[float]]) -> list[tuple[int, list[float]]]:
    """Give each place that a method found to the nearest track that has none, closest first."""
    pairs: dict[int, int] = {}
    distances = [
        (math.dist(place, other), index, choice)
        for index, place in enumerate(tracked)
        for choice, other in enumerate(found)
    ]
    for _, index, choice in sorted(distances):
        if index not in pairs and choice not in pairs.values():
            pairs[index] = choice
    return [(index, found[choice]) for index, choice in pairs.items()]
