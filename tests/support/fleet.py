"""Many simulated gateways, each with a watching socket, at little cost to the machine.

A gateway posts each frame when it is due. Behind, it posts all that wait in one batch, and it
repeats a batch until a web process acknowledges it. A frame's delay runs from when it was due
until the site's socket shows it, so a stalled server cannot hide by slowing the sender.
"""

import asyncio
import threading
import time
from array import array
from collections import Counter
from contextlib import suppress
from functools import cache
from uuid import uuid4

import numpy as np
import orjson
import uvloop
from websockets.asyncio.client import connect
from websockets.exceptions import WebSocketException

from ingest.formats.batch import CONTENT_TYPE, MAX_FRAMES, Batch
from locator.engine.frames import Recording
from locator.engine.simulator import Simulator, Visitor, preset

SCENE = preset("outdoor").changed(drift_db=0)
STAY, AWAY = 45.0, 15.0
RETRY_AFTER = 0.5
ANSWER_WITHIN = 30


@cache
def reel():
    """One visit and the empty time after it, which every site plays in a loop."""
    frames = round((STAY + AWAY) * SCENE.rate)
    return Simulator(SCENE, seed=1).record(frames, Visitor(SCENE, stay=STAY, away=AWAY))


class SimulatedSite:
    """``phase``, from 0 to 1, spreads the sites over a frame's period and over the reel."""

    def __init__(self, slug, gateway_token, user_token, phase):
        self.slug, self.gateway_token, self.user_token = slug, gateway_token, user_token
        self.phase, self.stream, self.began = phase, uuid4(), None
        self.frames = 10**9  # How many it will make.
        self.acknowledged, self.shown, self.state = 0, 0, None
        self.delays, self.answers = array("f"), Counter()

    def due(self, number):
        return self.began + (number + self.phase) / SCENE.rate

    def made(self):
        return min(self.frames, int((time.time() - self.due(0)) * SCENE.rate + 1))

    def _request(self, count):
        numbers, played = np.arange(self.acknowledged, self.acknowledged + count), reel()
        rss = played.rss[(numbers + int(self.phase * len(played))) % len(played)]
        recording = Recording(self.due(numbers), rss, played.nodes, played.channels)
        body = Batch(self.stream, self.acknowledged, recording, simulated=True).to_bytes()
        head = (
            "POST /api/v1/gateway/frames/ HTTP/1.1\r\nHost: 127.0.0.1\r\n"
            f"Authorization: Bearer {self.gateway_token}\r\n"
            f"Content-Type: {CONTENT_TYPE}\r\nContent-Length: {len(body)}\r\n\r\n"
        )
        return head.encode() + body

    async def post(self, ports):
        """Stay with one web process until it fails, as the proxy does."""
        while self.acknowledged < self.frames:
            try:
                await self._post_to(ports[0])
            except (OSError, EOFError):
                self.answers["no answer"] += 1
                ports = [*ports[1:], ports[0]]
                await asyncio.sleep(RETRY_AFTER)

    async def _post_to(self, port):
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        try:
            while self.acknowledged < self.frames:
                await asyncio.sleep(self.due(self.acknowledged) - time.time())
                count = min(max(self.made() - self.acknowledged, 1), MAX_FRAMES)
                writer.write(self._request(count))
                async with asyncio.timeout(ANSWER_WITHIN):
                    head = (await reader.readuntil(b"\r\n\r\n")).lower()
                    await reader.readexactly(int(head.split(b"content-length:")[1].split()[0]))
                status = int(head[9:12])
                self.answers[status] += 1
                if status == 200:
                    self.acknowledged += count
                else:
                    await asyncio.sleep(RETRY_AFTER)
        finally:
            writer.close()

    async def watch(self, ports, query):
        headers = {"Authorization": f"Bearer {self.user_token}"}
        while True:
            url = f"ws://127.0.0.1:{ports[0]}/ws/sites/{self.slug}/{query}"
            with suppress(OSError, WebSocketException):
                async with connect(url, additional_headers=headers, proxy=None) as socket:
                    while True:
                        self._see(orjson.loads(await socket.recv(decode=False)))
            ports = [*ports[1:], ports[0]]
            await asyncio.sleep(RETRY_AFTER)

    def _see(self, message):
        if message["type"] == "state":
            self.state, now = message, time.time()
            self.delays.extend(now - self.due(n) for n in range(self.shown, message["frames"]))
            self.shown = max(self.shown, message["frames"])


class Fleet:
    """Runs in a thread. ``sites`` is what ``fleet_sites.create`` prints; ``ports`` are on loopback.

    With several web processes, sites' sockets are spread over them regardless of their gateways.
    """

    def __init__(self, sites, ports, pictures=0):
        order = np.random.default_rng(0).permutation(len(sites))
        self.sites = [SimulatedSite(*site, order[n] / len(sites)) for n, site in enumerate(sites)]
        self.ports, self.pictures = list(ports), pictures
        self._started, self._over = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=lambda: uvloop.run(self._run()), daemon=True)

    def __enter__(self):
        reel()
        self._thread.start()
        if not self._started.wait(120):
            self.__exit__()
            raise TimeoutError("the sockets did not open")
        return self

    def __exit__(self, *_):
        self._over.set()
        self._thread.join()

    def _ports_from(self, place):
        place %= len(self.ports)
        return self.ports[place:] + self.ports[:place]

    async def _run(self):
        tasks = []
        for n, site in enumerate(self.sites):
            query = "?view=1" if n < self.pictures else ""
            ports = self._ports_from(n // len(self.ports))
            tasks.append(asyncio.create_task(site.watch(ports, query)))
        while not self._over.is_set() and not all(site.state for site in self.sites):
            await asyncio.sleep(0.1)
        began = time.time() + 0.2
        for n, site in enumerate(self.sites):
            site.began = began
            tasks.append(asyncio.create_task(site.post(self._ports_from(n))))
        self._started.set()
        await asyncio.to_thread(self._over.wait)

    def stop_making_frames(self):
        for site in self.sites:
            site.frames = site.made() + 1

    def is_drained(self):
        return all(site.shown >= site.acknowledged == site.frames for site in self.sites)

    def is_current(self):
        """Whether every socket shows a frame from the last two seconds."""
        return all(site.made() - site.shown < 2 * SCENE.rate for site in self.sites)
