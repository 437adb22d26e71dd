"""Commands that measure a model and draw pictures."""

from __future__ import annotations

import argparse
from typing import TYPE_CHECKING, Any

import fastspk
from fastspk.cli import options
from fastspk.cli.options import Arguments, Commands, command
from fastspk.cli.output import progress_bar, report
from fastspk.io.audio import Audio
from fastspk.io.corpus import is_clip_list, normal_name
from fastspk.io.text import printable

if TYPE_CHECKING:
    from fastspk.evaluation import Estimate, Result

_CONFUSIONS_SHOWN = 5


def _results(arguments: Arguments) -> list[Result]:
    if arguments.noise and arguments.snr == [None]:
        raise ValueError("--noise needs --snr, to say how loud it is")
    if is_clip_list(arguments.model):
        recognizer = options.configured(fastspk.Recognizer(), arguments)
        recognizer.fit(*options.labelled(arguments.model, arguments))
    elif any(getattr(arguments, name) is not None for name in options.destinations(options.TRAINING)):
        raise ValueError("a model file is already trained: to try other options, give its voices instead")
    else:
        recognizer = options.loaded(arguments)
    with progress_bar(None) as progress:
        return fastspk.evaluation.evaluate(
            recognizer,
            *options.labelled(arguments.test, arguments),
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
        "confusions": confusions,
    }


def _summary(result: Result) -> str:
    def interval(estimate: Estimate, form: str) -> str:
        return f"{estimate.value:{form}} ({estimate.low:{form}} to {estimate.high:{form}})"

    confusions = [
        f"{printable(speaker)} {'refused' if other is None else 'as ' + printable(other)} ({clips})"
        for speaker, other, clips in result.confusions[:_CONFUSIONS_SHOWN]
    ]
    return (
        f"{printable(result.condition)}: {len(result.speakers)} speakers, {len(result.truth)} clips\n"
        f"  accuracy {interval(result.accuracy, '.1%')}, EER {interval(result.eer, '.2%')}, "
        f"minDCF {interval(result.min_dcf, '.3f')}\n"
        f"  confusions: {', '.join(confusions) or 'none'}"
    )


def evaluate(arguments: Arguments) -> None:
    """Measure accuracy, EER and minDCF, with 95% intervals, on labelled clips of the enrolled speakers."""
    results = _results(arguments)
    report(arguments.json, [_record(result) for result in results], map(_summary, results))


def _speakers(arguments: Arguments) -> dict[str, list[Audio]]:
    clips, names = options.labelled(arguments.voices, arguments)
    chosen = [normal_name(name) for name in arguments.speakers or sorted(set(names))[:2]]
    if unknown := sorted(set(chosen) - set(names)):
        raise ValueError(f"{arguments.voices} has no speaker named {unknown[0]!r}")
    return {
        name: [clip for clip, owner in zip(clips, names, strict=True) if owner == name] for name in chosen
    }


def plot(arguments: Arguments) -> None:
    """Draw a picture."""
    from fastspk.evaluation import plots

    options.refuse_existing(arguments.output, arguments)
    pictures = {
        "det": lambda: plots.det(
            {f"{r.condition}, {len(r.speakers)} speakers": r for r in _results(arguments)}
        ),
        "snr": lambda: plots.accuracy_by_snr({"": _results(arguments)}),
        "population": lambda: plots.accuracy_by_population({"": _results(arguments)}),
        "scatter": lambda: plots.scatter(_speakers(arguments)),
        "curves": lambda: plots.variable_curves(_speakers(arguments)),
        "scree": lambda: plots.scree(_speakers(arguments)),
        "vad": lambda: plots.vad(arguments.clip, channel=arguments.channel),
        "pitch": lambda: plots.pitch(arguments.clip, channel=arguments.channel),
    }
    pictures[arguments.picture]().savefig(arguments.output)


def _add_protocol(parser: argparse.ArgumentParser, snrs: list[float | None]) -> None:
    options.add_flags(parser, "--jobs", "--channel", "--allow-commands", *options.TRAINING)
    parser.add_argument("model", metavar="MODEL", help="a .fspk file, or voices to fit")
    parser.add_argument("test", metavar="TEST", help=options.SPEAKERS_HELP)
    parser.add_argument(
        "--seconds", nargs="+", type=float, default=[None], help="lengths to cut the clips into"
    )
    parser.add_argument(
        "--snr", nargs="+", type=float, default=snrs, metavar="DB", help="add noise at these ratios"
    )
    parser.add_argument("--noise", nargs="+", help="white (the default), channel or audio files")
    parser.add_argument("--population", nargs="+", type=int, default=[None], metavar="SPEAKERS")


def add_commands(commands: Commands) -> None:
    _add_protocol(command(commands, "evaluate", evaluate, "--json"), [None])

    pictures = command(commands, "plot", plot).add_subparsers(
        dest="picture", metavar="PICTURE", required=True
    )
    for name, meaning in {
        "det": "detection error trade-off curves",
        "snr": "accuracy against the signal-to-noise ratio",
        "population": "accuracy against the number of speakers",
        "scatter": "two speakers' frames under each projection",
        "curves": "variable curves over the KPCA plane",
        "scree": "the eigenvalues of principal factor analysis",
        "vad": "a clip's waveform, entropy and threshold",
        "pitch": "a clip's pitch and pulses",
    }.items():
        parser = pictures.add_parser(name, help=meaning, description=meaning)
        parser.add_argument(
            "-o", "--output", required=True, metavar="IMAGE", help="a .png, .svg or .pdf file"
        )
        options.add_flags(parser, "--force")
        if name in ("det", "snr", "population"):
            _add_protocol(parser, [30, 20, 10, 0] if name == "snr" else [None])
        elif name in ("vad", "pitch"):
            options.add_flags(parser, "--channel")
            parser.add_argument("clip", metavar="CLIP")
        else:
            options.add_flags(parser, "--allow-commands")
            parser.add_argument("voices", metavar="VOICES", help=options.SPEAKERS_HELP)
            parser.add_argument("--speakers", nargs="+", metavar="NAME", help="by default the first two")
