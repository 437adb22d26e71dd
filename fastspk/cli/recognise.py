"""Commands that ask a model who is speaking."""

import dataclasses
from pathlib import Path
from typing import Any

import fastspk
from fastspk.audio.reading import Audio, clip_name
from fastspk.cli import flags
from fastspk.cli.flags import Arguments, Commands, command
from fastspk.cli.output import FAILED, REJECTED, complain, progress_bar, report, report_table
from fastspk.common.text import speaker_text
from fastspk.errors import AudioError
from fastspk.pipeline.clips import listed_audio
from fastspk.results import Hit, Match, Verdict


def _clip_text(clip: Audio) -> str:
    return str(clip) if isinstance(clip, str | Path) else clip_name(clip)


def _record(clip: Audio, outcome: Match | AudioError) -> dict[str, Any]:
    name = _clip_text(clip)
    if isinstance(outcome, AudioError):
        return {"clip": name, "error": str(outcome)}
    return {
        "clip": name,
        **vars(outcome),
        "candidates": [candidate._asdict() for candidate in outcome.candidates],
    }


def identify(arguments: Arguments) -> int:
    """Name the speaker of each clip, or say that it is a stranger."""
    clips = listed_audio(arguments.clips, allow_commands=arguments.allow_commands)
    recognizer = flags.loaded_for(len(clips), arguments)
    with flags.executor(arguments) as executor, progress_bar(len(clips)) as progress:
        outcomes = list(
            zip(
                clips,
                recognizer.identify_many(clips, arguments.among, executor=executor, progress=progress),
                strict=True,
            )
        )
    errors = [outcome for _, outcome in outcomes if isinstance(outcome, AudioError)]
    for error in errors:
        complain(error)
    records = [_record(*pair) for pair in outcomes]
    matches = ((clip, match) for clip, match in outcomes if isinstance(match, Match))
    lines = (f"{clip_name(c)}\t{speaker_text(m.speaker)}\t{m.score:.2f}" for c, m in matches)
    report_table(arguments, ["clip", "speaker", "score", "error"], records, lines)
    return FAILED if errors else 0


def _report_verdict(arguments: Arguments, verdict: Verdict, yes: str, no: str) -> int:
    record = dataclasses.asdict(verdict)
    if arguments.csv:
        report_table(arguments, list(record), [record], [])
    else:
        report(arguments.json, record, [f"{yes if verdict else no}\t{verdict.score:.2f}"])
    return 0 if verdict else REJECTED


def verify(arguments: Arguments) -> int:
    """Check that a clip is of the named speaker. Exits with 1 if it is not."""
    verdict = flags.loaded_for(1, arguments).verify(arguments.clip, arguments.name)
    return _report_verdict(arguments, verdict, "accepted", "rejected")


def compare(arguments: Arguments) -> int:
    """Tell whether two clips are of one person. Exits with 1 if they are not."""
    return _report_verdict(
        arguments,
        flags.configured(fastspk.Recognizer(backend="one-shot"), arguments).compare(*arguments.pair),
        "same",
        "different",
    )


def search(arguments: Arguments) -> int:
    """Find where an enrolled person speaks in an archive, each channel apart, best first."""
    recognizer = flags.loaded(arguments)
    clips = listed_audio(arguments.clips, allow_commands=arguments.allow_commands)
    errors: list[AudioError] = []
    with flags.executor(arguments) as executor, progress_bar(len(clips)) as progress:
        hits = recognizer.search(
            arguments.name, clips, executor=executor, progress=progress, on_error=errors.append
        )
    for error in errors:
        complain(error)
    records = [hit._replace(clip=_clip_text(hit.clip))._asdict() for hit in hits]
    lines = (f"{clip_name(h.clip)}\t{h.channel}\t{h.start:.2f}\t{h.end:.2f}\t{h.score:.2f}" for h in hits)
    report_table(arguments, Hit._fields, records, lines)
    return FAILED if errors else 0


def add_commands(commands: Commands) -> None:
    batch = ("model", *flags.TABLE, "--false-accept-rate", *flags.BATCH)
    sources = "audio files, folders or manifests"
    parser = command(commands, "identify", identify, *batch, "--among")
    parser.add_argument("clips", nargs="+", metavar="CLIP", help=sources)

    parser = command(commands, "verify", verify, "model", *flags.TABLE, *flags.ASKING)
    parser.add_argument("clip", metavar="CLIP")
    parser.add_argument("name", metavar="NAME")

    parser = command(commands, "compare", compare, "--background", *flags.TABLE, *flags.ASKING)
    parser.add_argument("pair", nargs=2, metavar="CLIP")

    parser = command(commands, "search", search, *batch)
    parser.add_argument("name", metavar="NAME")
    parser.add_argument("clips", nargs="+", metavar="CLIP", help=sources)
