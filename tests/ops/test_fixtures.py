"""What each released version stored still opens. make_fixtures.py adds a version."""

import lzma
import shutil
from pathlib import Path

import pytest

from dflweb import __version__
from tests.ops.sample import SPOT, ask

FIXTURES = Path(__file__).parent / "fixtures"
each_version = pytest.mark.parametrize("kept", sorted(FIXTURES.glob("*")), ids=lambda p: p.name)


def check_site(facts):
    assert facts["name"].startswith("Gård «nord»")
    assert facts["trials"] == [60, 16, 16, 16, 16]
    assert facts["zones"] == ["All"]
    assert facts["targets"] == [pytest.approx(SPOT, abs=1)]


def check_history(facts):
    assert (facts["frames"], facts["intrusions"]) == (170, 1)
    assert 100 < facts["occupied"] <= 130


def test_this_version_has_fixtures():
    assert (FIXTURES / __version__).is_dir()


@each_version
def test_the_database_opens(stack, kept):
    (stack.folder / "data").mkdir()
    database = lzma.decompress((kept / "db.sqlite3.xz").read_bytes())
    (stack.folder / "data" / "db.sqlite3").write_bytes(database)
    facts = ask(stack, "carry_on")
    check_site(facts)
    check_history(facts)


@each_version
def test_the_backup_restores(stack, kept):
    stack.run("restore", kept / "backup.zip")
    facts = ask(stack, "carry_on")
    check_site(facts)
    check_history(facts)


@each_version
def test_the_site_export_imports(stack, kept, tmp_path):
    shutil.unpack_archive(kept / "site.zip", tmp_path / "site")
    stack.run("import_site", tmp_path / "site", "--site", "yard")
    check_site(ask(stack, "carry_on"))


def test_every_change_of_a_model_has_its_migration(stack):
    assert stack.run("makemigrations", "--check") == "No changes detected"
