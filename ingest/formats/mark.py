"""The mark by which simulated bytes say so, whatever port, pipe or file they pass through."""

SIMULATED_MARK = b"# simulated by dflweb\n"


class MarkFilter:
    """Takes the marks out of a stream that comes in chunks, and remembers having ``seen`` one."""

    def __init__(self) -> None:
        self.seen = False
        self._held = b""

    def feed(self, data: bytes) -> bytes:
        """The bytes without marks. An ending that may begin a mark waits for the next chunk."""
        data = self._held + data
        self.seen = self.seen or SIMULATED_MARK.rstrip() in data  # An editor may end it otherwise.
        data = data.replace(SIMULATED_MARK, b"")
        start = data.rfind(SIMULATED_MARK[:1], -len(SIMULATED_MARK))
        if start < 0 or not SIMULATED_MARK.startswith(data[start:]):
            start = len(data)
        self._held = data[start:]
        return data[:start]
