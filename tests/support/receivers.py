"""A webhook receiver and a mail server on loopback ports."""

import email
import email.policy
import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import StreamRequestHandler, ThreadingTCPServer

from tests.support.waiting import free_port


class Server:
    def __init__(self):
        self.port, self._server = free_port(), None

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()

    def start(self):
        self._server = self.kind(("127.0.0.1", self.port), self.handler)
        self._server.owner = self
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def stop(self):
        if self._server:
            self._server.shutdown()
            self._server.server_close()
            self._server = None


class Hook(BaseHTTPRequestHandler):
    def do_POST(self):
        receiver = self.server.owner
        body = self.rfile.read(int(self.headers["content-length"]))
        receiver.requests.append((dict(self.headers), body))
        with suppress(OSError):
            if not receiver.answering.is_set():
                self.wfile.write(b"HTTP/1.0 200 OK\r\nX-Slow: ")
                while not receiver.answering.wait(0.2):
                    self.wfile.write(b".")
                self.wfile.write(b"\r\n\r\n")
                return
            self.send_response(receiver.status)
            for name, value in receiver.headers.items():
                self.send_header(name, value)
            self.end_headers()

    def log_message(self, *_):
        pass


class Receiver(Server):
    """While ``answering`` is clear, it drips an answer that never ends."""

    kind, handler = ThreadingHTTPServer, Hook

    def __init__(self):
        super().__init__()
        self.url = f"http://127.0.0.1:{self.port}/hook/s3cret-path"
        self.requests, self.status, self.headers = [], 204, {}
        self.answering = threading.Event()
        self.answering.set()

    def stop(self):
        self.answering.set()
        super().stop()

    @property
    def events(self):
        return [json.loads(body) for _, body in self.requests]


class Smtp(StreamRequestHandler):
    def handle(self):
        self.wfile.write(b"220 ready\r\n")
        for line in self.rfile:
            if line.upper().startswith(b"DATA"):
                self.wfile.write(b"354 go on\r\n")
                data = b"".join(iter(self.rfile.readline, b".\r\n"))
                mail = email.message_from_bytes(data, policy=email.policy.default)
                self.server.owner.mails.append(mail)
            self.wfile.write(b"221 bye\r\n" if line.upper().startswith(b"QUIT") else b"250 ok\r\n")


class MailServer(Server):
    kind, handler = ThreadingTCPServer, Smtp

    def __init__(self):
        super().__init__()
        self.url = f"mailto://127.0.0.1:{self.port}?from=alarm@example.org&to=ann@example.org"
        self.mails = []
