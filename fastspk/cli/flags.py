"""Flags that several commands share, and what they stand for."""

from __future__ import annotations

import argparse
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import fastspk
from fastspk.common.backends import BACKENDS
from fastspk.formats.corpus import Utterance, read_clips, read_corpus
from fastspk.frontend.features import FEATURES
from fastspk.pipeline.options import CLASSIFIERS, PROJECTIONS

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from fastspk.audio.reading import Audio

type Commands = argparse._SubParsersAction[argparse.ArgumentParser]
type Arguments = argparse.Namespace

SPEAKERS_HELP = "a folder of <name>/**/*.wav, a CSV or TSV manifest, or a Kaldi data directory"
# Up to so many, loading Numba costs more than its loops save.
_FEW_CLIPS = 100

_FLAGS: dict[str, dict[str, Any]] = {
    "model": {"metavar": "MODEL", "help": "a .fspk file"},
    "--json": {"action": "store_true", "help": "print JSON"},
    "--model": {"metavar": "MODEL", "help": "a .fspk file; none is needed"},
    "--csv": {"action": "store_true", "help": "print CSV"},
    "--rttm": {"action": "store_true", "help": "print RTTM"},
    "--among": {"nargs": "+", "action": "extend", "metavar": "NAME", "help": "the only names that it can be"},
    "--encoder": {"metavar": "ONNX", "help": "a speaker model's file, or hf://owner/repository/file.onnx"},
    "--force": {"action": "store_true", "help": "replace the output if it exists"},
    "--allow-commands": {"action": "store_true", "help": "run the shell commands in a wav.scp"},
    "--scheduler": {
        "metavar": "ADDRESS",
        "help": "work on this Dask cluster, whose workers see the same files",
    },
    "--jobs": {"dest": "n_jobs", "type": int, "metavar": "N", "help": "threads; -1 for one a core"},
    "--channel": {"type": int, "metavar": "N", "help": "use this channel alone, counted from 0"},
    "--false-accept-rate": {"type": float, "metavar": "SHARE", "help": "of strangers; 0.01 by default"},
    "--features": {"type": lambda text: tuple(text.split(",")), "help": f"some of {','.join(FEATURES)}"},
    "--projection": {"choices": [*PROJECTIONS, "none"]},
    "--classifier": {"choices": CLASSIFIERS},
    "--no-vad": {"dest": "vad", "action": "store_false", "default": None, "help": "use all frames"},
    "--background": {"metavar": "FILE", "help": "a background model of your own"},
    "--backend": {"choices": list(BACKENDS)},
    "--seed": {"dest": "random_state", "type": int, "metavar": "N"},
}
TABLE = ("--json", "--csv")
ASKING = ("--false-accept-rate", "--channel", "--encoder")
BATCH = ("--jobs", "--scheduler", "--channel", "--encoder", "--allow-commands")
TRAINING = ("--features", "--projection", "--classifier", "--no-vad", "--background", "--backend", "--seed")


def add_flags(parser: argparse.ArgumentParser, *flags: str) -> None:
    for flag in flags:
        parser.add_argument(flag, **_FLAGS[flag])


def destinations(flags: Iterable[str]) -> list[str]:
    return [_FLAGS[flag].get("dest", flag.removeprefix("--")) for flag in flags]


def command(
    commands: Commands, name: str, run: Callable[[Arguments], int | None], *flags: str
) -> argparse.ArgumentParser:
    """A command that `run`'s docstring describes, with some of the shared flags."""
    parser = commands.add_parser(name, help=(run.__doc__ or "").replace("%", "%%"), description=run.__doc__)
    parser.set_defaults(run=run)
    add_flags(parser, *flags)
    return parser


def configured(recognizer: fastspk.Recognizer, arguments: Arguments) -> fastspk.Recognizer:
    """The recognizer with the options that were given as flags."""
    given = {
        name: value
        for name in recognizer.get_params(deep=False)
        if (value := getattr(arguments, name, None)) is not None
    }
    if given.get("projection") == "none":
        given["projection"] = None
    return recognizer.set_params(**given)


def loaded(arguments: Arguments) -> fastspk.Recognizer:
    """The command's model, or a new recognizer if it has none."""
    if arguments.model is None:
        return configured(fastspk.Recognizer(), arguments)
    return configured(fastspk.load(arguments.model, encoder=arguments.encoder), arguments)


def loaded_for(clips: int, arguments: Arguments) -> fastspk.Recognizer:
    """As `loaded`, to ask about so many clips."""
    from fastspk.recognizer import for_a_few_clips

    recognizer = loaded(arguments)
    return for_a_few_clips(recognizer) if clips <= _FEW_CLIPS else recognizer


def listed(arguments: Arguments) -> list[Utterance]:
    """The clips in all of a command's files, folders and lists."""
    return [
        clip for path in arguments.clips for clip in read_clips(path, allow_commands=arguments.allow_commands)
    ]


def labelled(path: str, arguments: Arguments) -> tuple[list[Audio], list[str]]:
    utterances = read_corpus(path, allow_commands=arguments.allow_commands)
    return [utterance.audio for utterance in utterances], [str(utterance.speaker) for utterance in utterances]


def refuse_existing(path: str | Path, arguments: Arguments) -> None:
    """Before the work starts, so that none of it is wasted."""
    if Path(path).exists() and not arguments.force:
        raise ValueError(f"{path} exists; pass --force to replace it")
    Path(path).absolute().parent.stat()


@contextmanager
def executor(arguments: Arguments) -> Iterator[Executor | None]:
    if not arguments.scheduler:
        yield None
        return
    import dask.config
    from distributed import Client

    # The model is just past the size that Dask warns of.
    with (
        dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 GB"}),
        Client(arguments.scheduler) as client,
    ):
        yield client
