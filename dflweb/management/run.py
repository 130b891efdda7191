"""Running a command that needs Django, so that any mistake is one line."""

from collections.abc import Collection
from difflib import get_close_matches

import django
from django.conf import settings
from django.core import management
from django.db import Error as DatabaseError

from dflweb import environment
from dflweb.commands import Parser
from locator.engine.errors import InputError


def run(name: str, arguments: list[str], listed: Collection[str]) -> None:
    """``listed`` are the commands of ``dflweb --help``. Any other is left to Django."""
    # A pool would keep trying to connect, and then not say why it could not.
    settings.DATABASES["default"]["OPTIONS"].pop("pool", None)
    django.setup()
    known = management.get_commands()
    try:
        if name in listed:
            _run_ours(management.load_command_class(known[name], name), name, arguments)
        elif name in (*known, "help"):
            management.execute_from_command_line(["dflweb", name, *arguments])
        else:
            close = get_close_matches(name, [*listed, *known], 1)
            hint = f"is it {close[0]}?" if close else "see --help"
            raise InputError(f"there is no command '{name}'; {hint}")
    except management.CommandError as error:
        raise InputError(str(error)) from None
    except DatabaseError as error:
        setting = "DATABASE_URL" if environment.text("DATABASE_URL") else "DATA_DIR"
        reason = str(error).partition("\n")[0].removeprefix("connection failed: ")
        raise environment.bad(setting, f"leads to a database that fails: {reason}") from None


def _run_ours(command: management.BaseCommand, name: str, arguments: list[str]) -> None:
    """Without the seven options that Django adds to every command's help."""
    parser = Parser(prog=f"dflweb {name}", description=command.help)
    command.add_arguments(parser)  # type: ignore[arg-type]
    options = vars(parser.parse_args(arguments))
    command.execute(**options, no_color=True, force_color=False, skip_checks=False)
