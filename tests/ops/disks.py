"""A small disk of a test's own, to fill."""

import errno
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import psutil


@contextmanager
def small_disk(megabytes):
    """A tmpfs; for a user who may not mount one, a plain folder."""
    with tempfile.TemporaryDirectory(prefix="dflweb-disk-") as name:
        folder = Path(name)
        folder.chmod(0o755)
        mount = ["mount", "-t", "tmpfs", "-o", f"size={megabytes}m,mode=755", "tmpfs", folder]
        subprocess.run(mount, capture_output=True)
        try:
            yield folder
        finally:
            if folder.is_mount():
                subprocess.run(["umount", "--lazy", folder], check=True)


@contextmanager
def filled(disk):
    """Yields a function that takes any room which has come free since."""
    assert disk.is_mount()

    def fill():
        try:
            with (disk / "filler").open("ab", buffering=0) as filler:
                while filler.write(bytes(2**16)):
                    pass
        except OSError as error:
            assert error.errno == errno.ENOSPC

    try:
        fill()
        yield fill
    finally:
        (disk / "filler").unlink()


@contextmanager
def unable_to_write(processes):
    """In place of ``filled`` where there is no tmpfs: a limit on the size of files."""
    usual = processes[0].rlimit(psutil.RLIMIT_FSIZE)
    for process in processes:
        process.rlimit(psutil.RLIMIT_FSIZE, (1, usual[1]))
    yield lambda: None
    for process in processes:
        process.rlimit(psutil.RLIMIT_FSIZE, usual)
