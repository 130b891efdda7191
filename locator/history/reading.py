"""Detections a page at a time, from the site's history or from a job that ran it again."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Self

import numpy as np

from locator.models import Job
from sites.errors import Conflict
from sites.models import Site

from .blocks import detections_between, is_simulated, page_end, within
from .detections import Detections

PAGE = 3000
CSV_HEADER = "time,unix_time,status,people,id,x,y,sigma,confidence,simulated\r\n"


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
        label, zone = str(self.simulated).lower(), self.site.tzinfo
        for frame in found.describe():
            when = datetime.fromtimestamp(frame["time"], zone).isoformat(timespec="milliseconds")
            people = [",".join(map(str, target.values())) for target in frame["targets"]]
            status = "occupied" if people else "empty" if frame["seeing"] else "blind"
            count = "" if status == "blind" else len(people)
            for person in people or [",,,,"]:
                yield f"{when},{frame['time']:.3f},{status},{count},{person},{label}\r\n"
