"""Commands that tell who spoke when."""

import argparse
import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import fastspk
from fastspk.audio.reading import pipe_blocks
from fastspk.cli import flags
from fastspk.cli.flags import Arguments, Commands, command
from fastspk.cli.output import report, report_table
from fastspk.common.text import rttm_line, speaker_text, write_csv
from fastspk.formats import subtitles
from fastspk.results import Cue, Turn

_PICTURES = (".png", ".svg", ".pdf")
_OUTPUTS = (".txt", ".json", ".csv", ".rttm", ".srt", ".vtt", *_PICTURES)


def _turn_line(turn: Turn) -> str:
    return f"{turn.start:.2f}\t{turn.end:.2f}\t{speaker_text(turn.speaker)}\t{turn.score:.2f}"


def _lines(suffix: str, recording: str, turns: Sequence[Turn], cues: Sequence[Cue] | None) -> Iterable[str]:
    if suffix == ".rttm":
        return (rttm_line(recording, *turn[:3]) for turn in turns)
    if suffix == ".txt":
        return map(_turn_line, turns) if cues is None else subtitles.text_lines(cues)
    if suffix == ".json":
        return [json.dumps([row._asdict() for row in (turns if cues is None else cues)], ensure_ascii=False)]
    write = subtitles.srt_lines if suffix == ".srt" else subtitles.vtt_lines
    return write([Cue(*turn[:3], "") for turn in turns] if cues is None else cues)


def _write(arguments: Arguments, turns: Sequence[Turn], cues: Sequence[Cue] | None) -> None:
    recording = Path(arguments.audio).stem
    rows, columns = (turns, Turn._fields) if cues is None else (cues, Cue._fields)
    if arguments.output is None:
        lines = _lines(".rttm" if arguments.rttm else ".txt", recording, turns, cues)
        report_table(arguments, columns, [row._asdict() for row in rows], lines)
    elif (suffix := arguments.output.suffix.lower()) in _PICTURES:
        from fastspk.evaluation import plots

        plots.timeline(turns).savefig(arguments.output)
    else:
        with arguments.output.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
            if suffix == ".csv":
                write_csv(file, columns, rows)
            else:
                file.writelines(f"{line}\n" for line in _lines(suffix, recording, turns, cues))


def diarize(arguments: Arguments) -> None:
    """Find how many people speak and when, with or without a model, and put their names to a transcript."""
    from fastspk.diarization import samples
    from fastspk.diarization.attribution import attributed
    from fastspk.diarization.diarize import diarize
    from fastspk.formats.transcripts import read_transcript
    from fastspk.recognizer import snapshot

    if arguments.output:
        if arguments.output.suffix.lower() not in _OUTPUTS:
            raise ValueError(f"the output must end in one of {', '.join(_OUTPUTS)}")
        flags.refuse_existing(arguments.output, arguments)
    if arguments.samples:
        samples.check_samples_folder(arguments.samples)
    pieces = read_transcript(arguments.transcript) if arguments.transcript else None
    found = diarize(*snapshot(flags.loaded(arguments)), arguments.audio, arguments.speakers)
    _write(arguments, found.turns, None if pieces is None else attributed(pieces, found.turns))
    if arguments.samples:
        samples.write_samples(arguments.samples, Path(arguments.audio).stem, found.samples)


def _live_turns(recognizer: fastspk.Recognizer, arguments: Arguments) -> Iterator[Turn]:
    rate, chunks = pipe_blocks(sys.stdin.buffer, arguments.rate)
    stream = recognizer.stream(rate, arguments.among)
    for chunk in chunks:
        yield from stream.feed(chunk)
    yield from stream.finish()


def timeline(arguments: Arguments) -> None:
    """Tell which enrolled person spoke when, in a file or live from a pipe."""
    if arguments.plot:
        from fastspk.evaluation import plots

        flags.refuse_existing(arguments.plot, arguments)
    recognizer = flags.loaded(arguments)
    is_live = arguments.audio == "-"
    recording = "stdin" if is_live else Path(arguments.audio).stem
    turns = []
    for turn in (
        _live_turns(recognizer, arguments)
        if is_live
        else recognizer.timeline(arguments.audio, arguments.among)
    ):
        turns.append(turn)
        if arguments.rttm:
            print(rttm_line(recording, *turn[:3]), flush=True)
        elif is_live and not arguments.csv:
            report(arguments.json, turn._asdict(), [_turn_line(turn)])
    if not arguments.rttm and (arguments.csv or not is_live):
        report_table(arguments, Turn._fields, [turn._asdict() for turn in turns], map(_turn_line, turns))
    if arguments.plot:
        plots.timeline(turns).savefig(arguments.plot)


def _speaker_counts(text: str) -> tuple[int, int]:
    least, _, most = text.partition("-")
    if not (least.isdecimal() and (most or least).isdecimal()):
        raise argparse.ArgumentTypeError(f"expected a number or a range such as 2-5, not {text!r}")
    return int(least), int(most or least)


def add_commands(commands: Commands) -> None:
    shared = (*flags.TABLE, *flags.ASKING, "--force", "--rttm")
    parser = command(commands, "diarize", diarize, "--model", *shared)
    parser.add_argument("audio", metavar="AUDIO")
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help=f"ending in {', '.join(_OUTPUTS)}")
    parser.add_argument(
        "--speakers", "--n-speakers", type=_speaker_counts, metavar="N", help="or a range, such as 2-5"
    )
    parser.add_argument("--samples", type=Path, metavar="FOLDER", help="for each voice's cleanest clips")
    parser.add_argument("--transcript", metavar="FILE", help="Whisper's JSON, SRT or VTT")

    parser = command(commands, "timeline", timeline, "model", "--among", *shared)
    parser.add_argument(
        "audio", metavar="AUDIO", help="a file, or - for WAV or raw samples on standard input"
    )
    parser.add_argument("--rate", type=int, metavar="HZ", help="of raw mono 16-bit little-endian samples")
    parser.add_argument("--plot", metavar="IMAGE", help="also draw the turns")
