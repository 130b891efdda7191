"""A loopback server that speaks the gateway protocol and misbehaves on request."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np

from ingest.formats.batch import Batch
from locator.engine.frames import NOT_HEARD, Recording

TOKEN = "dflg_secret-of-the-test"
NODES = ("1", "2", "3", "4")


def numbered(start, stop, nodes=NODES):
    """Frames at 5 a second whose readings spell their number, for ``numbers_in``."""
    numbers = np.arange(start, stop)
    rss = np.full((len(numbers), 1, len(nodes), len(nodes)), -50, np.int8)
    rss[:, 0, 0, 1:4] = -30 - numbers[:, None] // [1, 50, 2500] % 50
    rss[:, :, np.eye(len(nodes), dtype=bool)] = NOT_HEARD
    return Recording(36000 + numbers / 5, rss, tuple(nodes))


def numbers_in(recording):
    return ((-30 - recording.rss[:, 0, 0, 1:4].astype(int)) @ [1, 50, 2500]).tolist()


class StandIn:
    """``answer(batch)`` may give ``(status, body, headers)`` in place of the usual answer."""

    def __init__(self):
        self.site, self.nodes, self.channels, self.layout = "lab", NODES, [], 1
        self.clock_error, self.down = 0.0, False
        self.answer = lambda batch: None
        self.batches, self.heartbeats = [], []
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.stand_in = self
        self.url = f"http://127.0.0.1:{self._http.server_port}"
        threading.Thread(target=self._http.serve_forever, args=[0.02], daemon=True).start()

    def close(self):
        self._http.shutdown()
        self._http.server_close()

    def kept(self):
        """(number, time, clock or None) of each frame, once, in order of arrival."""
        frames = {}
        for batch in list(self.batches):
            clock = [None] * len(batch.recording) if batch.clock is None else batch.clock
            rows = zip(numbers_in(batch.recording), batch.recording.times, clock, strict=True)
            for number, row in enumerate(rows, batch.first):
                frames.setdefault((batch.stream, number), row)
        return list(frames.values())

    def numbers(self):
        return [number for number, _, _ in self.kept()]

    def respond(self, path, authorization, body):
        if self.down:
            return 502, "Bad Gateway", {}
        if authorization != f"Bearer {TOKEN}":
            return 401, {"detail": "Invalid token."}, {}
        about = {"time": time.time() + self.clock_error, "layout": self.layout}
        if path == "/api/v1/gateway/heartbeat/":
            self.heartbeats.append(json.loads(body))
            layout = {"site": self.site, "nodes": self.nodes, "channels": self.channels}
            return 200, about | layout, {}
        if path != "/api/v1/gateway/frames/":
            return 404, "Not Found", {}
        batch = Batch.from_bytes(body)
        if batch.recording.times.max() > about["time"] + 60:
            return 400, {"detail": "the frames are from the future"}, {}
        if special := self.answer(batch):
            return special
        self.batches.append(batch)
        return 200, about | {"accepted": len(batch.recording)}, {}


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        request = self.rfile.read(int(self.headers["Content-Length"]))
        respond = self.server.stand_in.respond
        answer = respond(self.path, self.headers["Authorization"], request)
        if answer is None:  # The line goes dead.
            self.close_connection = True
            return
        status, body, headers = answer
        data = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(data)}).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *arguments):
        pass
