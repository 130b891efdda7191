"""Detections a page at a time, from the site's history or from a job that ran it again."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from typing import Self
from zoneinfo import ZoneInfo

import numpy as np
from numpy.typing import NDArray

from locator.models import Job
from sites.errors import Conflict
from sites.models import Site

from .blocks import detections_between, is_simulated, overlapping, page_end, within
from .detections import Detections

PAGE = 3000
CSV_HEADER = "time,unix_time,status,people,id,x,y,sigma,confidence,simulated\r\n"
PERSON = "{},{},{},{},{}"


@dataclass(frozen=True)
class Reader:
    site: Site
    start: float
    end: float
    simulated: bool
    rerun: Detections | None = None

    @classmethod
    def of(cls, site: Site, start: float, end: float, rerun: Job | None = None) -> Self:
        if rerun is None:
            return cls(site, start, end, is_simulated(site, start, end))
        if rerun.state != Job.State.DONE or rerun.result is None:
            raise Conflict(f"the job is {rerun.state}, not done")
        return cls(site, start, end, rerun.result["simulated"], Detections.from_bytes(rerun.output))

    def page(self, start: float) -> tuple[Detections, float | None]:
        """The detections from ``start`` on, and where the next page starts if there is one."""
        if self.rerun is None:
            cut = page_end(self.site.pk, start, self.end, PAGE)
            found = detections_between(self.site.pk, start, cut)
        else:
            times = self.rerun.frames["time"]
            later = np.sort(times[times > start])
            cut = min(self.end, float(later[PAGE])) if len(later) > PAGE else self.end
            found = self.rerun.take(within(times, start, cut))
        return found, cut if cut < self.end else None

    def csv_pages(self) -> Iterator[str]:
        """A row for each person in each frame, and one for each frame with nobody."""
        yield CSV_HEADER
        start: float | None = self.start
        while start is not None:
            found, start = self.page(start)
            yield "".join(self._csv_rows(found))

    def _csv_rows(self, found: Detections) -> Iterator[str]:
        times = found.frames["time"]
        people = (PERSON.format(*target) for target in found.rounded_targets())
        for when, seeing, count, simulated in zip(
            _csv_times(times, self.site.tzinfo),
            found.frames["seeing"].tolist(),
            found.frames["people"].tolist(),
            np.where(self._simulated_at(times), "true", "false").tolist(),
            strict=True,
        ):
            if not count:
                yield f"{when},{'empty,0' if seeing else 'blind,'},,,,,,{simulated}\r\n"
            for person in islice(people, count):
                yield f"{when},occupied,{count},{person},{simulated}\r\n"

    def _simulated_at(self, times: NDArray[np.float64]) -> NDArray[np.bool_]:
        """A real site's own frames stay real, though simulated ones came in the same span."""
        if self.rerun is not None or self.site.simulated or not len(times):
            return np.full(len(times), self.simulated)
        marks = np.zeros(len(times), bool)
        blocks = overlapping(self.site.pk, times[0], times[-1] + 1).filter(simulated=True)
        for start, end in blocks.values_list("start", "end"):
            marks[times.searchsorted(start) : times.searchsorted(end, "right")] = True
        return marks


def _csv_times(times: NDArray[np.float64], zone: ZoneInfo) -> Iterator[str]:
    """Ordered times, each as ISO 8601 and Unix seconds. The calendar is slow, so once a second."""
    last = None
    for instant in np.rint(times * 1000).astype(np.int64).tolist():
        second, thousandths = divmod(instant, 1000)
        if second != last:
            last, text = second, datetime.fromtimestamp(second, zone).isoformat()
            clock, offset = text[:19], text[19:]
        yield f"{clock}.{thousandths:03}{offset},{instant / 1000:.3f}"
