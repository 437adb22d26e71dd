"""Commands that ask a model who is speaking."""

import dataclasses
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import fastspk
from fastspk.audio.reading import Audio, clip_name, pipe_blocks
from fastspk.cli import flags
from fastspk.cli.flags import Arguments, Commands, command
from fastspk.cli.output import FAILED, REJECTED, complain, progress_bar, report, report_table, speaker_text
from fastspk.common.text import rttm_line
from fastspk.errors import AudioError
from fastspk.formats.corpus import is_clip_list, read_clips
from fastspk.results import Match, Turn


def _clips(arguments: Arguments) -> Iterator[Audio]:
    for path in arguments.clips:
        if is_clip_list(path):
            yield from (u.audio for u in read_clips(path, allow_commands=arguments.allow_commands))
        else:
            yield path


def _record(clip: Audio, outcome: Match | AudioError) -> dict[str, Any]:
    name = str(clip) if isinstance(clip, str | Path) else clip_name(clip)
    if isinstance(outcome, AudioError):
        return {"clip": name, "error": str(outcome)}
    return {
        "clip": name,
        **vars(outcome),
        "candidates": [candidate._asdict() for candidate in outcome.candidates],
    }


def identify(arguments: Arguments) -> int:
    """Name the speaker of each clip, or say that it is a stranger."""
    recognizer = flags.loaded(arguments)
    clips = list(_clips(arguments))
    with flags.executor(arguments) as executor, progress_bar(len(clips)) as progress:
        outcomes = list(
            zip(clips, recognizer.identify_many(clips, executor=executor, progress=progress), strict=True)
        )
    errors = [outcome for _, outcome in outcomes if isinstance(outcome, AudioError)]
    for error in errors:
        complain(error)
    records = [_record(*pair) for pair in outcomes]
    if arguments.csv:
        report_table(["clip", "speaker", "score", "error"], records)
    else:
        matches = ((clip, match) for clip, match in outcomes if isinstance(match, Match))
        report(
            arguments.json,
            records,
            (f"{clip_name(c)}\t{speaker_text(m.speaker)}\t{m.score:.2f}" for c, m in matches),
        )
    return FAILED if errors else 0


def verify(arguments: Arguments) -> int:
    """Check that a clip is of the named speaker. Exits with 1 if it is not."""
    verdict = flags.loaded(arguments).verify(arguments.clip, arguments.name)
    report(
        arguments.json,
        dataclasses.asdict(verdict),
        [f"{'accepted' if verdict else 'rejected'}\t{verdict.score:.2f}"],
    )
    return 0 if verdict else REJECTED


def _live_turns(recognizer: "fastspk.Recognizer", sample_rate: int | None) -> Iterator[Turn]:
    rate, chunks = pipe_blocks(sys.stdin.buffer, sample_rate)
    stream = recognizer.stream(rate)
    for chunk in chunks:
        yield from stream.feed(chunk)
    yield from stream.finish()


def timeline(arguments: Arguments) -> None:
    """Tell who spoke when, in a file or live from a pipe."""
    if arguments.plot:
        from fastspk.evaluation import plots

        flags.refuse_existing(arguments.plot, arguments)
    recognizer = flags.loaded(arguments)
    is_live = arguments.audio == "-"
    turns = []
    recording = "stdin" if is_live else Path(arguments.audio).stem
    for turn in _live_turns(recognizer, arguments.rate) if is_live else recognizer.timeline(arguments.audio):
        turns.append(turn)
        if arguments.rttm:
            print(rttm_line(recording, turn.start, turn.end, turn.speaker), flush=True)
        elif is_live or not arguments.json:
            line = f"{turn.start:.2f}\t{turn.end:.2f}\t{speaker_text(turn.speaker)}\t{turn.score:.2f}"
            report(arguments.json, turn._asdict(), [line])
    if arguments.json and not (is_live or arguments.rttm):
        report(True, [turn._asdict() for turn in turns], [])
    if arguments.plot:
        plots.timeline(turns).savefig(arguments.plot)


def add_commands(commands: Commands) -> None:
    parser = command(commands, "identify", identify, "model", "--json", "--false-accept-rate", *flags.BATCH)
    parser.add_argument("clips", nargs="+", metavar="CLIP", help="audio files, folders or manifests")
    parser.add_argument("--csv", action="store_true", help="print CSV")

    parser = command(commands, "verify", verify, "model", "--json", "--false-accept-rate", "--channel")
    parser.add_argument("clip", metavar="CLIP")
    parser.add_argument("name", metavar="NAME")

    parser = command(
        commands, "timeline", timeline, "model", "--json", "--false-accept-rate", "--channel", "--force"
    )
    parser.add_argument(
        "audio", metavar="AUDIO", help="a file, or - for WAV or raw samples on standard input"
    )
    parser.add_argument("--rate", type=int, metavar="HZ", help="of raw mono 16-bit little-endian samples")
    parser.add_argument("--rttm", action="store_true", help="print RTTM")
    parser.add_argument("--plot", metavar="IMAGE", help="also draw the turns")
