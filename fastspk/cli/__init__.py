"""The `fastspk` command. It exits with 0, with 1 if `verify` or `compare` says no, and with 2 on errors."""

import argparse
import gc
import io
import os
import sys
import traceback
import warnings
from collections.abc import Sequence

from fastspk import __version__
from fastspk.cli.output import FAILED, complain

# As a shell reports a death by SIGINT and by SIGPIPE.
_INTERRUPTED, _PIPE_CLOSED = 130, 141


def _parser() -> argparse.ArgumentParser:
    from fastspk.cli import conversations, corpora, demo, editing, measure, pictures, recognise

    parser = argparse.ArgumentParser(prog="fastspk", description="Fast offline speaker recognition.")
    parser.add_argument("--version", action="version", version=f"fastspk {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for module in (demo, editing, recognise, conversations, corpora, measure, pictures):
        module.add_commands(commands)
    return parser


def _parsed(parser: argparse.ArgumentParser, argv: Sequence[str] | None) -> argparse.Namespace:
    """Flags may stand among a command's `paths`, which argparse would end at the first."""
    arguments, rest = parser.parse_known_args(argv)
    if "paths" in arguments and not any(word.startswith("-") for word in rest):
        arguments.paths += rest
    elif rest:
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    return arguments


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        parser = _parser()
        if "run" not in (arguments := _parsed(parser, argv)):
            parser.print_help(sys.stderr)
            return FAILED
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: complain(message, "warning")
            status = arguments.run(arguments)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        # Python flushes once more as it exits, and would complain again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _PIPE_CLOSED
    except ModuleNotFoundError as error:
        complain(f'{error}: install the extra for it, "onnx", "plot", "dask" or "train"')
        return FAILED
    except (ValueError, OSError) as error:
        complain(error)
        return FAILED
    except Exception:  # Python would exit with 1, which means "rejected"
        complain(f"unexpected failure\n{traceback.format_exc().rstrip()}")
        return FAILED
    return status or 0


def run() -> int:
    """`main` as a whole process. A short one would spend a third of its time on garbage collection."""
    gc.set_threshold(100_000)
    status = main()
    if status == _INTERRUPTED:
        os._exit(status)  # Python would wait for the threads that are still at work
    gc.freeze()
    return status
