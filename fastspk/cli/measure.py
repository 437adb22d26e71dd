"""The command that measures a model."""

from __future__ import annotations

import argparse
from typing import TYPE_CHECKING, Any

import fastspk
from fastspk.cli import flags
from fastspk.cli.flags import Arguments, Commands, command
from fastspk.cli.output import progress_bar, report
from fastspk.common.text import printable
from fastspk.formats.corpus import is_clip_list

if TYPE_CHECKING:
    from fastspk.evaluation import Estimate, Result

_CONFUSIONS_SHOWN = 5
_AT_THE_THRESHOLD = ("named", "accepted", "stranger_clips", "false_accept_rate", "false_reject_rate")


def measured(arguments: Arguments) -> list[Result]:
    """The results of the protocol that `add_protocol`'s flags describe."""
    if arguments.noise and arguments.snr == [None]:
        raise ValueError("--noise needs --snr, to say how loud it is")
    if is_clip_list(arguments.model):
        recognizer = flags.configured(fastspk.Recognizer(), arguments)
        recognizer.fit(*flags.labelled(arguments.model, arguments))
    elif any(getattr(arguments, name) is not None for name in flags.destinations(flags.TRAINING)):
        raise ValueError("a model file is already trained: to try other options, give its voices instead")
    else:
        recognizer = flags.loaded(arguments)
    with progress_bar(None) as progress:
        return fastspk.evaluation.evaluate(
            recognizer,
            *flags.labelled(arguments.test, arguments),
            seconds=arguments.seconds,
            snrs_db=arguments.snr,
            noises=arguments.noise or ["white"],
            populations=arguments.population,
            progress=progress,
        )


def _record(result: Result) -> dict[str, Any]:
    condition = {name: getattr(result, name) for name in ("seconds", "noise", "snr_db")}
    figures = {name: getattr(result, name)._asdict() for name in ("accuracy", "eer", "min_dcf")}
    confusions = [dict(zip(("speaker", "taken_for", "clips"), row, strict=True)) for row in result.confusions]
    return condition | {
        "speakers": len(result.speakers),
        "clips": len(result.truth),
        **figures,
        **{name: getattr(result, name) for name in _AT_THE_THRESHOLD},
        "confusions": confusions,
    }


def _summary(result: Result) -> str:
    def interval(estimate: Estimate, form: str) -> str:
        return f"{estimate.value:{form}} ({estimate.low:{form}} to {estimate.high:{form}})"

    confusions = [
        f"{printable(speaker)} {'refused' if other is None else 'as ' + printable(other)} ({clips})"
        for speaker, other, clips in result.confusions[:_CONFUSIONS_SHOWN]
    ]
    strangers = "no strangers were tried"
    if result.accepted is not None:
        strangers = f"{result.accepted:.1%} of {result.stranger_clips} strangers' clips accepted"
    return (
        f"{printable(result.condition)}: {len(result.speakers)} speakers, {len(result.truth)} clips\n"
        f"  accuracy {interval(result.accuracy, '.1%')}, EER {interval(result.eer, '.2%')}, "
        f"minDCF {interval(result.min_dcf, '.3f')}\n"
        f"  at the threshold: {result.named:.1%} named, {strangers}\n"
        f"  confusions: {', '.join(confusions) or 'none'}"
    )


def evaluate(arguments: Arguments) -> None:
    """Measure accuracy, EER and minDCF with 95% intervals, and who is named at the threshold."""
    results = measured(arguments)
    report(arguments.json, [_record(result) for result in results], map(_summary, results))


def add_protocol(parser: argparse.ArgumentParser, snrs: list[float | None]) -> None:
    flags.add_flags(parser, "--jobs", *flags.ASKING, "--allow-commands", *flags.TRAINING)
    parser.add_argument("model", metavar="MODEL", help="a .fspk file, or voices to fit")
    parser.add_argument("test", metavar="TEST", help=flags.SPEAKERS_HELP)
    parser.add_argument(
        "--seconds", nargs="+", type=float, default=[None], help="lengths to cut the clips into"
    )
    parser.add_argument(
        "--snr", nargs="+", type=float, default=snrs, metavar="DB", help="add noise at these ratios"
    )
    parser.add_argument("--noise", nargs="+", help="white (the default), channel or audio files")
    parser.add_argument("--population", nargs="+", type=int, default=[None], metavar="SPEAKERS")


def add_commands(commands: Commands) -> None:
    add_protocol(command(commands, "evaluate", evaluate, "--json"), [None])
