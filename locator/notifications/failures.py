"""Why a message did not arrive, in words that hold no part of a channel's URL."""

import socket
import ssl

from .guard import Guard

TIMEOUT = 15.0  # Seconds for one attempt.
NO_ANSWER = f"No answer within {TIMEOUT:.0f} s"
REASONS: dict[type[BaseException], str] = {
    socket.gaierror: "The host name is unknown",
    ssl.SSLCertVerificationError: "The receiver's TLS certificate is not trusted",
    ssl.SSLError: "The receiver does not speak TLS on this port",
    ConnectionRefusedError: "The connection was refused",
    TimeoutError: NO_ANSWER,
}


class Failure(Exception):
    """``wait`` is the seconds that the receiver asked for; ``gone``, that it wants no more."""

    def __init__(self, reason: str, wait: float = 0, gone: bool = False) -> None:
        super().__init__(reason)
        self.wait, self.gone = wait, gone


def explain(
    guard: Guard, error: BaseException | None, otherwise: str = "The connection failed"
) -> str:
    if guard.refusal or guard.expired:
        return guard.refusal or NO_ANSWER
    while error:
        for kind, reason in REASONS.items():
            if isinstance(error, kind):
                return reason
        error = error.__cause__ or error.__context__
    return otherwise
