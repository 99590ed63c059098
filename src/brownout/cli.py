"""The `brownout` command. Each public module in `commands/` is one subcommand."""

import argparse
import importlib
import os
import pkgutil
import sys
from collections.abc import Sequence
from typing import NoReturn

from . import __version__, commands
from .errors import InputError

OPTIONAL_PACKAGES = ("jinja2", "markupsafe", "matplotlib", "plotly", "tqdm")  # installed by the `tools` extra
ERROR_EXIT_CODE = 2  # the same as argparse's


class RaisingArgumentParser(argparse.ArgumentParser):
    """Raise InputError on a usage error, instead of printing the usage and exiting."""

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see {self.prog} --help)")


def build_parser(command_name: str | None = None) -> argparse.ArgumentParser:
    """Return a parser for `command_name` alone if that is a subcommand, or else for all of them."""
    parser = RaisingArgumentParser(prog="brownout", description="Explain a robot's battery from its logs.")
    parser.add_argument("--version", action="version", version=f"brownout {__version__}")
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    names = [each.name for each in pkgutil.iter_modules(commands.__path__) if not each.name.startswith("_")]
    for name in [command_name] if command_name in names else names:
        command = importlib.import_module(f"{commands.__name__}.{name}")
        subparser = subparsers.add_parser(name, help=command.__doc__, description=command.__doc__)
        command.add_arguments(subparser)
        subparser.set_defaults(run=command.run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    parser = build_parser(argv[0] if argv else None)
    try:
        args = parser.parse_args(argv)
        args.run(args)
        sys.stdout.flush()  # here, where a closed pipe can be handled
    except BrokenPipeError:  # the reader has exited, as `head` does
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes again at exit
    except InputError as error:
        return report_error(str(error))
    except OSError as error:
        return report_error(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except ModuleNotFoundError as error:
        if error.name not in OPTIONAL_PACKAGES:
            raise
        return report_error(f'this needs {error.name}: in the project directory, run pip install ".[tools]"')
    except KeyboardInterrupt:
        return report_error("stopped")
    return 0


def report_error(message: str) -> int:
    """Print `message` to stderr and return the exit code."""
    print(f"brownout: {message}", file=sys.stderr)
    return ERROR_EXIT_CODE
