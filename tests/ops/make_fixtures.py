"""Keep this version's database, backup and site export, for every later version to open.

Run once for a release: ``python tests/ops/make_fixtures.py``. The data is simulated.
"""

import lzma
import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from dflweb import __version__
from tests.support.stack import Stack


def main():
    folder = Path(__file__).parent / "fixtures" / __version__
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        stack = Stack(scratch, SECRET_KEY="the key of a test fixture, and of nothing else")
        stack.python("from tests.ops import sample; sample.populate()")
        stack.run("backup", folder / "backup.zip")
        (folder / "backup.zip").chmod(0o644)
        stack.run("export_site", scratch / "site", "--site", "yard")
        shutil.make_archive(str(folder / "site"), "zip", scratch / "site")
        with closing(sqlite3.connect(scratch / "data" / "db.sqlite3")) as database:
            database.execute("VACUUM INTO ?", [str(scratch / "copy")])
        (folder / "db.sqlite3.xz").write_bytes(lzma.compress((scratch / "copy").read_bytes()))
    for file in sorted(folder.iterdir()):
        print(f"{file} {file.stat().st_size // 1000} kB")


if __name__ == "__main__":
    main()
