"""Advancing a site's pipeline, in whichever process its next batch arrives.

The pipeline is deterministic, so its state need not be written with every frame: a checkpoint and
the blocks after it say the same. A process keeps the pipelines that it has run, and catches one
up from the database when another process has moved the site on.
"""

import logging
from dataclasses import dataclass, field
from typing import Any

from locator.alarms.watch import Watch
from locator.engine.errors import InputError
from locator.engine.pipeline import Pipeline, SiteModel
from locator.engine.results import Result
from locator.history.blocks import Stretch, make_block, stretch_of
from locator.history.detections import Detections, describe_target
from locator.models import Block, Checkpoint, Dictionary, LiveState

from .moments import Moment
from .state import Status, patience

logger = logging.getLogger(__name__)

CHECKPOINT_EVERY = 150  # Frames: the most that a process has to run again.
LATE_AFTER = 5.0  # Seconds behind the newest frame.
LONGEST_INTERVAL = 60.0  # A longer wait is an outage, not the source's pace.
INTERVAL_DECAY = 0.9
ADVANCED_FIELDS = (
    "frames",
    "run",
    "checkpointed",
    "replaying",
    "time",
    "interval",
    "latest",
    "rules",
    "alarm",
)


@dataclass(frozen=True, slots=True)
class Arrival:
    """New frames, and how they stand to their stream's earlier ones."""

    stretch: Stretch
    source: int
    behind: bool = False  # Later frames of the stream came first.
    skips: bool = False  # Earlier frames of the stream are still to come.
    replay: bool = False  # From a file, on its own clock.
    opens: bool = False  # The first of its stream.


@dataclass
class Runner:
    """What this process holds of one site. Drop it if a transaction that used it fails."""

    site_id: int
    model: SiteModel | None = None
    pipeline: Pipeline | None = None
    _dictionary_id: int | None = None
    _run: int = -1
    _cursor: int = 0
    _logged: str | None = None
    _watch: tuple[int, Watch] | None = field(default=None, repr=False)

    def advance(self, live: LiveState, arrival: Arrival) -> Block:
        """Locate the frames and apply the alarm rules, with the site locked.

        The caller saves the block and the ``ADVANCED_FIELDS`` of ``live``.
        """
        stretch = arrival.stretch
        times = stretch.recording.times.tolist()
        late = live.time is not None and (arrival.behind or times[-1] < live.time - LATE_AFTER)
        results: list[Result | None]
        try:
            results = self._locate_late(live, stretch) if late else self._locate(live, arrival)
            status = Status.LIVE if self.model else Status.UNCALIBRATED
        except FailedDictionary:
            results, status = [None] * len(times), Status.ERROR
        block = make_block(
            stretch,
            Detections.of(times, results),
            site_id=self.site_id,
            source=arrival.source,
            number=live.frames,
            late=late,
        )
        in_step = self._cursor == live.frames
        live.frames += len(times)
        if in_step:
            self._cursor = live.frames
        if not late:
            self._note_newest(live, times, results[-1], status, stretch.simulated)
            self._checkpoint_if_due(live)
        pairs = zip(times, results, strict=True)
        moments = [Moment(time, result, stretch.simulated) for time, result in pairs if result]
        self._rules(live).observe(live, moments, late)
        return block

    def current(self, live: LiveState) -> Pipeline | None:
        """The live pipeline as it stands after the site's newest frame, if it has a dictionary."""
        if self._load_model(live) is None:
            self.pipeline = None
        elif self._run != live.run or not live.checkpointed <= self._cursor <= live.frames:
            self.pipeline, self._cursor = self._restore(live, late=False), live.checkpointed
        if self.pipeline and self._cursor < live.frames:
            missed = Block.objects.filter(
                site_id=self.site_id,
                compacted=False,
                late=False,
                number__gte=self._cursor,
                number__lt=live.frames,
            )
            for block in missed.exclude(frames=None).order_by("number"):
                self._step(self.pipeline, stretch_of(block))
        self._run, self._cursor = live.run, live.frames
        return self.pipeline

    def _locate(self, live: LiveState, arrival: Arrival) -> list[Result | None]:
        if arrival.replay != live.replaying or (arrival.replay and arrival.opens):
            restart(live)
            live.replaying = arrival.replay
        pipeline = self.current(live)
        if pipeline and arrival.skips:
            # The skipped frames will come late, and go on from where the pipeline now stands.
            self._save(live, pipeline, late=True)
        return self._step(pipeline, arrival.stretch)

    def _locate_late(self, live: LiveState, stretch: Stretch) -> list[Result | None]:
        pipeline = self._restore(live, late=True) if self._load_model(live) else None
        results = self._step(pipeline, stretch)
        if pipeline:
            self._save(live, pipeline, late=True)
        return results

    def _step(self, pipeline: Pipeline | None, stretch: Stretch) -> list[Result | None]:
        if pipeline is None:
            return [None] * len(stretch)
        model = pipeline.model
        try:
            frames = stretch.paced().aligned(model.nodes, model.channels)
            return [pipeline.step(frame) for frame in frames]
        except Exception as error:
            raise self._failure(error) from error

    def _load_model(self, live: LiveState) -> SiteModel | None:
        if live.dictionary_id != self._dictionary_id:
            stored = Dictionary.objects.filter(pk=live.dictionary_id or 0)
            data = stored.values_list("model", flat=True).first()
            self._dictionary_id, self._run, self.model = live.dictionary_id, -1, None
            try:
                self.model = None if data is None else SiteModel.from_bytes(bytes(data))
            except Exception as error:
                raise self._failure(error) from error
        if live.dictionary_id and self.model is None:
            raise FailedDictionary
        return self.model

    def _failure(self, error: Exception) -> "FailedDictionary":
        """Whatever is wrong with one site's dictionary, frames are stored and other sites go on."""
        if str(error) != self._logged:
            self._logged = str(error)
            logger.error("site %s cannot locate: %s", self.site_id, error, exc_info=error)
        self.pipeline, self._run = None, -1
        return FailedDictionary()

    def _restore(self, live: LiveState, late: bool) -> Pipeline:
        assert self.model is not None
        saved = Checkpoint.objects.filter(site_id=self.site_id, late=late, run=live.run)
        state = saved.values_list("state", flat=True).first()
        try:
            return Pipeline(self.model, None if state is None else bytes(state))
        except InputError:  # Saved by another version. The pipeline learns again what it held.
            return Pipeline(self.model)

    def _save(self, live: LiveState, pipeline: Pipeline, late: bool) -> None:
        Checkpoint.objects.bulk_create(
            [Checkpoint(site_id=self.site_id, late=late, run=live.run, state=pipeline.save())],
            update_conflicts=True,
            unique_fields=["site", "late"],
            update_fields=["run", "state"],
        )

    def _checkpoint_if_due(self, live: LiveState) -> None:
        if self.pipeline is None:
            live.checkpointed = live.frames
        # Sites that started together must not all write their checkpoints in the same instant.
        elif live.frames - live.checkpointed >= CHECKPOINT_EVERY - self.site_id % 50:
            self._save(live, self.pipeline, late=False)
            live.checkpointed = live.frames

    def _note_newest(
        self,
        live: LiveState,
        times: list[float],
        result: Result | None,
        status: Status,
        simulated: bool,
    ) -> None:
        previous = times[0] if live.time is None else live.time
        for time in times:
            wait = time - previous if time - previous < LONGEST_INTERVAL else 0
            # One outage is not yet a slow source, which the next would be given minutes for.
            live.interval = max(min(wait, patience(live.interval)), live.interval * INTERVAL_DECAY)
            previous = max(previous, time)
        live.time = previous
        live.latest = {"status": status.value, "simulated": simulated}
        if result and self.model:
            live.latest |= _describe_result(result) | {"method": self.model.method}

    def _rules(self, live: LiveState) -> Watch:
        if self._watch is None or self._watch[0] != live.site.revision:
            self._watch = live.site.revision, Watch(live.site)
        return self._watch[1]


class FailedDictionary(Exception):
    """The active dictionary cannot be loaded, or does not fit the frames."""


def restart(live: LiveState) -> None:
    """Have the pipeline start afresh from its dictionary with the next frame."""
    live.run += 1
    live.checkpointed = live.frames


def _describe_result(result: Result) -> dict[str, Any]:
    health = result.health
    return {
        "status": (Status.DEAF if health.deaf else Status.LIVE).value,
        "targets": [describe_target(target) for target in result.targets],
        "presence": round(float(result.presence), 3),
        "health": {
            "silent": list(health.silent),
            "shifted": list(health.shifted),
            "tamper": bool(health.tamper),
            "deaf": bool(health.deaf),
        },
    }
