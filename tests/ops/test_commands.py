"""Each mistake on the command line, or in a setting that a command needs, is one line."""

import subprocess

import pytest

from tests.support.waiting import free_port


def complaints(stack, *arguments, **settings):
    env = stack.env | {f"DFLWEB_{name}": value for name, value in settings.items()}
    done = subprocess.run(
        stack.command(*arguments), env=env, capture_output=True, text=True, timeout=120
    )
    return done.returncode, done.stderr.splitlines()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("import-site", "is it import_site?"),
        ("create_token ann --role boss", "invalid choice: 'boss'"),
        ("serve --port eighty", "--port"),
        ("restore none.zip", "dflweb: none.zip: No such file"),
    ],
)
def test_a_mistaken_command(stack, arguments, words):
    status, [line] = complaints(stack, *arguments.split())
    assert status and words in line


@pytest.mark.parametrize("command", ["serve", "migrate"])
def test_a_database_that_does_not_answer(stack, command):
    url = f"postgres://ann:hunter2@127.0.0.1:{free_port()}/dflweb"
    port = ["--port", stack.port] if command == "serve" else []
    status, [line] = complaints(stack, command, *port, DATABASE_URL=url)
    assert status and line.startswith("dflweb: DFLWEB_DATABASE_URL ")
    assert "refused" in line and "hunter2" not in line


def test_a_damaged_database_file(stack):
    (stack.folder / "data").mkdir()
    (stack.folder / "data" / "db.sqlite3").write_text("something else" * 100)
    status, [line] = complaints(stack, "create_token", "ann")
    assert status and "DFLWEB_DATA_DIR" in line and "not a database" in line


def test_a_redis_that_does_not_answer_is_named_and_stops_nothing(stack):
    status, lines = complaints(stack, "prepare", REDIS_URL=f"redis://127.0.0.1:{free_port()}")
    assert status == 0 and lines[-1].startswith("DFLWEB_REDIS_URL fails")
