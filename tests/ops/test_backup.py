import io
import json
import sqlite3
import subprocess
import time
import zipfile
from contextlib import closing

import pytest

from dflweb.management.commands.backup import destination
from dflweb.ops.backups import archive, services, tables
from locator.engine.errors import InputError
from sites.models import AuditEntry
from tests.ops.sample import ask
from tests.support.servers import Postgres
from tests.support.stack import Stack


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    stack = Stack(tmp_path_factory.mktemp("original"))
    stack.probe = ask(stack, "populate"), time.time()
    stack.contents = ask(stack, "contents", *stack.probe)
    stack.backup = stack.folder / "backup.zip"
    stack.run("backup", stack.backup)
    return stack


@pytest.fixture(scope="module")
def postgres():
    with Postgres() as server:
        yield server


def refusal(stack, *arguments):
    done = subprocess.run(stack.command(*arguments), env=stack.env, capture_output=True, text=True)
    assert done.returncode and len(done.stderr.splitlines()) == 1, done.stderr
    return done.stderr


def differences(found, expected, place=""):
    if isinstance(found, list) and isinstance(expected, list):
        found, expected = dict(enumerate(found)), dict(enumerate(expected))
    if isinstance(found, dict) and isinstance(expected, dict) and found.keys() == expected.keys():
        return [
            d for key in found for d in differences(found[key], expected[key], f"{place} {key}")
        ]
    return [] if found == expected else [f"{place}: {found!r:.80} is not {expected!r:.80}"]


def damaged_copy(backup, folder):
    """With one bit changed in the stored frames."""
    data = bytearray(backup.read_bytes())
    data[zipfile.ZipFile(backup).getinfo("locator_block/0.bin").header_offset + 200] ^= 1
    (folder / "damaged.zip").write_bytes(data)
    return folder / "damaged.zip"


def test_sqlite_to_postgresql_and_back_changes_nothing(original, postgres, tmp_path):
    answers = original.contents["answers"]
    assert sum(status == 200 for status, _ in answers.values()) > 30
    assert answers["/api/v1/sites/yard/incidents/"][1]["results"]
    assert original.backup.stat().st_mode & 0o077 == 0

    moved = Stack(tmp_path / "moved", DATABASE_URL=postgres.url)
    moved.run("prepare")  # As Docker's first start does: tables, and an unclaimed owner.
    moved.run("restore", original.backup)
    assert differences(ask(moved, "contents", *original.probe), original.contents) == []

    back = Stack(tmp_path / "back")
    with subprocess.Popen(moved.command("backup", "-"), env=moved.env, stdout=-1) as source:
        subprocess.run(back.command("restore", "-"), env=back.env, stdin=source.stdout, check=True)
    assert differences(ask(back, "contents", *original.probe), original.contents) == []
    assert ask(back, "next_gateway_id") == 3  # The second was deleted before the first backup.
    assert "has sites or accounts already" in refusal(moved, "restore", original.backup)


def test_a_damaged_backup_leaves_nothing_behind(original, postgres, stack, tmp_path):
    damaged = damaged_copy(original.backup, tmp_path)
    other = Stack(tmp_path / "other", DATABASE_URL=postgres.new_database("other"))
    for target in (stack, other):
        assert "the backup is damaged" in refusal(target, "restore", damaged)
        assert ask(target, "table_names") == []
        assert (target.folder / "data" / "secret_key").read_text() != original.contents["key"]


def test_an_older_schema_is_loaded_and_then_migrated(tmp_path):
    old, new = Stack(tmp_path / "old"), Stack(tmp_path / "new")
    old.run("migrate", "sites", "0001", "--skip-checks")
    columns = "username, password, first_name, last_name, email, date_joined"
    flags = "is_superuser, is_staff, is_active, is_guest, is_unclaimed"
    with closing(sqlite3.connect(old.folder / "data" / "db.sqlite3")) as database, database:
        database.execute(
            f"INSERT INTO sites_user ({columns}, {flags})"
            " VALUES ('ada', '', '', '', '', '2020-01-02 03:04:05.000006', 0, 0, 1, 0, 0)"
        )
    old.run("backup", tmp_path / "old.zip")
    assert not any("locator" in name for name in zipfile.ZipFile(tmp_path / "old.zip").namelist())
    new.run("restore", tmp_path / "old.zip")
    code = "from sites.models import User; from locator.models import Block;"
    printed = new.python(code + "print(User.objects.get().date_joined, Block.objects.count())")
    assert printed == "2020-01-02 03:04:05.000006+00:00 0"


def test_a_backup_is_of_one_instant_and_holds_up_no_writer(transactional_db, settings, monkeypatch):
    AuditEntry.objects.create(actor="before", action="test")
    read = tables.read

    def write_then_read(model, table):
        with closing(sqlite3.connect(settings.DATABASES["default"]["NAME"], timeout=0)) as other:
            other.execute("UPDATE sites_auditentry SET actor = 'during'")
            other.commit()
        return read(model, table)

    monkeypatch.setattr(tables, "read", write_then_read)
    services.back_up(file := io.BytesIO())
    assert "before" in json.loads(zipfile.ZipFile(file).read("sites_auditentry/0.json"))[0]
    assert AuditEntry.objects.get().actor == "during"


def test_large_tables_are_written_in_parts(monkeypatch):
    monkeypatch.setattr(archive, "PART_BYTES", 10)
    rows = [[n, None if n % 3 == 0 else bytes([n]) * (n - 1), n / 7] for n in range(12)]
    table = archive.Table("t", ["id", "data", "x"], [1])
    with archive.Writer(file := io.BytesIO()) as writer:
        writer.add_rows(table, rows)
        writer.finish(archive.Manifest("1", "now", "key", [], [table]))
    reader = archive.Reader(file)
    parts = list(reader.parts(reader.manifest.tables[0]))
    assert len(parts) > 2 and [row for part in parts for row in part] == rows


def test_what_is_not_a_whole_backup_is_refused(original):
    with zipfile.ZipFile(export := io.BytesIO(), "w") as other:
        other.writestr("manifest.json", "[]")
    for data in (b"", b"text", export.getvalue(), original.backup.read_bytes()[:-500]):
        with pytest.raises(InputError, match="not a dflweb backup"):
            archive.Reader(io.BytesIO(data))


def test_a_newer_version_s_backup_is_refused():
    with pytest.raises(InputError, match="newer dflweb"):
        tables.targets_for([("sites", "0001_initial"), ("sites", "9999_future")], "the backup")


def test_only_a_backup_is_overwritten(original, tmp_path):
    assert destination(str(original.backup)) == original.backup
    assert destination(str(tmp_path)).parent == tmp_path
    with pytest.raises(InputError, match="is not a backup"):
        destination(str(original.folder / "data" / "db.sqlite3"))


def test_a_backup_of_the_wrong_folder_is_no_backup(stack, tmp_path):
    (tmp_path / "out").mkdir()
    assert "the database is empty" in refusal(stack, "backup", tmp_path / "out")
    assert not list((tmp_path / "out").iterdir())
