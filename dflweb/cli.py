"""``dflweb COMMAND``: our own commands, and Django's."""

import importlib
import os
import sys

from dflweb import __version__
from dflweb.supervisor import end_with_supervisor
from locator.engine.errors import InputError

# These start without Django: each is a module of dflweb.commands with a ``main(argv)``.
STANDALONE = {
    "serve": "run the dashboard, the API and the worker",
    "locate": "locate people in a recording, with no server",
    "benchmark": "compare methods against noise, with no server",
    "simulate": "play simulated radios on a pseudo-terminal",
    "web": "run one web process of a scaled-out installation",
    "worker": "run one worker of a scaled-out installation",
}
MANAGEMENT = {
    "import_site": "create a site from a site folder",
    "export_site": "write a site to a site folder",
    "create_token": "print an API token for a user",
    "create_gateway": "add a gateway to a site and print its token",
    "sign_in_link": "print a single-use link that signs a user in",
    "prepare": "check the settings and migrate the database, as serve does",
    "backup": "write everything stored to one file",
    "restore": "load a backup into an empty installation",
}


def usage() -> str:
    commands = [f"  {name:16}{purpose}" for name, purpose in (STANDALONE | MANAGEMENT).items()]
    footer = "\n'dflweb COMMAND --help' describes one; 'dflweb help' lists Django's commands too."
    return "\n".join(["usage: dflweb COMMAND [options]\n", *commands, footer])


def dispatch(argv: list[str]) -> None:
    command = argv[0] if argv else "--help"
    if command in ("-h", "--help"):
        print(usage())
    elif command == "--version":
        print(__version__)
    elif command in STANDALONE:
        importlib.import_module(f"dflweb.commands.{command}").main(argv[1:])
    else:
        from dflweb.management.run import run

        run(command, argv[1:], listed=STANDALONE | MANAGEMENT)


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "dflweb.settings")
    # Our matrices are small: BLAS threads cost more than they give, and starve other processes.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    end_with_supervisor()
    try:
        dispatch(sys.argv[1:])
    except BrokenPipeError:  # The reader, such as `head`, has all it wants.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except InputError as error:
        sys.exit(f"dflweb: {error}")
    except OSError as error:
        reason = f"{error.filename}: {error.strerror}" if error.filename else error
        sys.exit(f"dflweb: {reason}")
    except KeyboardInterrupt:
        sys.exit(130)
