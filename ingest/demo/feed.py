"""Simulated radios for each simulated site, through the same intake as a real gateway's frames.

Frames are numbered by the time of day, so when several web processes feed one site, each frame is
stored once.
"""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from uuid import UUID

import numpy as np
from channels.db import database_sync_to_async
from numpy.typing import NDArray

from ingest.formats.batch import Batch
from ingest.intake.delivery import Refusal, Sender
from ingest.intake.writer import writer
from ingest.models import Gateway
from locator.calibration.direction import directed_people
from locator.engine.frames import Recording
from locator.engine.simulator import Scene, Simulator, Visitor
from sites.models import Layout

from .services import demo_scene

PERIOD = 0.2
LOOK_EVERY = 1.0
STREAM = UUID(int=0)
HEAD_START = 2.0  # Seconds: the visitor is already walking when the feed begins.


@dataclass
class Radios:
    sender: Sender
    layout_id: int
    scene: Scene
    simulator: Simulator
    visitor: Visitor
    began: float
    directed: NDArray[np.float64] | None = None

    def batch(self, number: int) -> Batch:
        now = number * PERIOD
        people = self.visitor(now - self.began) if self.directed is None else self.directed
        frame = self.simulator.frame(now, people)
        recording = Recording.of([frame], self.scene.nodes, self.scene.channels)
        return Batch(STREAM, number, recording, simulated=True)


class Feed:
    def __init__(self) -> None:
        self._radios: dict[Sender, Radios] = {}
        self._looked = 0.0

    async def __call__(self) -> None:
        if time.monotonic() - self._looked > (LOOK_EVERY if self._radios else 2 * LOOK_EVERY):
            self._looked = time.monotonic()
            await database_sync_to_async(self._look, thread_sensitive=False)()
        number = int(time.time() / PERIOD)
        await asyncio.gather(*(_post(radios, number) for radios in self._radios.values()))

    def _look(self) -> None:
        found = {}
        for gateway in Gateway.objects.filter(simulated=True).select_related("site__layout"):
            layout, sender = (
                gateway.site.layout,
                Sender(gateway.pk, gateway.site_id, gateway.digest),
            )
            if layout is None:
                continue
            radios = self._radios.get(sender)
            if radios is None or radios.layout_id != layout.pk:
                scene, began = _scene_of(layout), time.time() - HEAD_START
                visitor = Visitor(scene, seed=gateway.site_id)
                radios = Radios(sender, layout.pk, scene, Simulator(scene, seed=1), visitor, began)
            radios.directed = directed_people(gateway.site)
            found[sender] = radios
        self._radios = found


def _scene_of(layout: Layout) -> Scene:
    """The demo's yard with the nodes where the layout now has them."""
    return replace(demo_scene(), nodes=layout.node_ids, positions=layout.positions)


async def _post(radios: Radios, number: int) -> None:
    with suppress(Refusal):  # A simulated frame that cannot be stored is not worth keeping.
        await asyncio.wrap_future(writer.submit(radios.sender, radios.batch(number)))
