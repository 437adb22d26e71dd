"""Commands that make, change or list a model file."""

import dataclasses
import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import fastspk
from fastspk.audio.reading import Audio
from fastspk.cli import flags
from fastspk.cli.flags import Arguments, Commands, command
from fastspk.cli.output import FAILED, complain, progress_bar, report, report_table
from fastspk.common.text import printable
from fastspk.formats.corpus import normal_name, read_clips
from fastspk.formats.lines import file_error
from fastspk.results import Duplicate
from fastspk.storage.atomic import locked


def _report_model(arguments: Arguments, path: str, recognizer: fastspk.Recognizer, **more: object) -> None:
    count = len(recognizer.speakers)
    line = f"{printable(path)}: {count} speaker{'s' * (count != 1)}"
    if getattr(arguments, "csv", False):
        report_table(arguments, ["speaker"], [{"speaker": name} for name in recognizer.speakers], [])
    else:
        report(arguments.json, {"model": path, "speakers": recognizer.speakers, **more}, [line])


def fit(arguments: Arguments) -> int:
    """Enrol everyone in a folder or manifest, as a new model."""
    flags.refuse_existing(arguments.output, arguments)
    recognizer = flags.configured(fastspk.Recognizer(), arguments)
    clips, names = flags.labelled(arguments.voices, arguments)
    errors: list[fastspk.AudioError] = []
    with flags.executor(arguments) as executor, progress_bar(len(clips)) as progress:
        recognizer.fit(clips, names, executor=executor, progress=progress, on_error=errors.append)
    for error in errors:
        complain(error)
    with locked(arguments.output):
        # A channel is a fact about these clips, not about the model.
        recognizer.set_params(channel=None).save(arguments.output, overwrite=arguments.force)
    _report_model(arguments, arguments.output, recognizer, errors=list(map(str, errors)))
    return FAILED if errors else 0


def _opened(arguments: Arguments) -> fastspk.Recognizer:
    from fastspk.recognizer import load_for_editing

    return load_for_editing(arguments.model, arguments.encoder)


@contextmanager
def _edited(arguments: Arguments, *, may_be_new: bool = False) -> Iterator[fastspk.Recognizer]:
    """The model, which is saved again if all goes well. Other commands that change it wait."""
    with locked(arguments.model):
        is_new = may_be_new and not Path(arguments.model).exists()
        recognizer = fastspk.Recognizer() if is_new else _opened(arguments)
        channel = recognizer.channel
        yield flags.configured(recognizer, arguments)
        recognizer.set_params(channel=channel).save(arguments.model)


def _clips_of(name: str, path: str, enrolled: list[str]) -> list[Audio]:
    """The clips of a file, folder or list. Of one that holds several people, only those of `name`."""
    utterances = read_clips(path)
    speakers = {utterance.speaker for utterance in utterances if utterance.speaker}
    if len(speakers) > 1 and name in speakers:
        return [utterance.audio for utterance in utterances if utterance.speaker == name]
    # One person's folder may have folders within it, so only known names mark those as speakers'.
    known = {other.casefold() for other in (name, *enrolled)}
    is_folder = Path(path).is_dir() and not Path(path, "wav.scp").exists()
    if len(speakers) > 1 and (not is_folder or known & set(map(str.casefold, speakers))):
        examples = ", ".join(map(repr, sorted(speakers)[:5]))
        raise file_error(path, f"it holds several speakers, such as {examples}, and none is {name!r}")
    return [utterance.audio for utterance in utterances]


def enroll(arguments: Arguments) -> None:
    """Add a speaker, or more speech of a known one. The model is created if it does not exist."""
    name = normal_name(arguments.name)
    with _edited(arguments, may_be_new=True) as recognizer:
        clips = [clip for path in arguments.clips for clip in _clips_of(name, path, recognizer.speakers)]
        recognizer.enroll(name, clips)
    _report_model(arguments, arguments.model, recognizer)


def remove(arguments: Arguments) -> None:
    """Erase speakers' names and voiceprints."""
    with _edited(arguments) as recognizer:
        for name in arguments.names:
            recognizer.remove(name)
    _report_model(arguments, arguments.model, recognizer)


def rename(arguments: Arguments) -> None:
    """Give a speaker another name."""
    with _edited(arguments) as recognizer:
        recognizer.rename(arguments.old, arguments.new)
    _report_model(arguments, arguments.model, recognizer)


def merge(arguments: Arguments) -> None:
    """Make two speakers one, under the second name."""
    if (arguments.other is None) == (arguments.into is None):
        raise ValueError("give the name to merge, and the one to keep after it or as --into")
    with _edited(arguments) as recognizer:
        recognizer.merge(arguments.name, into=arguments.other or arguments.into)
    _report_model(arguments, arguments.model, recognizer)


def duplicates(arguments: Arguments) -> None:
    """Print pairs of names that seem to be one person's, best first."""
    pairs = flags.configured(_opened(arguments), arguments).duplicates()
    lines = (f"{printable(name)}\t{printable(other)}\t{score:.2f}" for name, other, score in pairs)
    report_table(arguments, Duplicate._fields, [pair._asdict() for pair in pairs], lines)


def calibrate(arguments: Arguments) -> None:
    """Refit a model's scores and thresholds to labelled clips that were not enrolled."""
    with _edited(arguments) as recognizer, flags.executor(arguments) as executor:
        found = recognizer.calibrate(*flags.labelled(arguments.clips, arguments), executor=executor)
    lines = [
        f"false accepts: {found.false_accept_rate:.2%} of {found.impostor_trials} trials",
        f"false rejects: {found.false_reject_rate:.2%} of {found.target_trials} trials",
    ]
    report(
        arguments.json, {k: None if math.isnan(v) else v for k, v in dataclasses.asdict(found).items()}, lines
    )


def list_speakers(arguments: Arguments) -> None:
    """Print the enrolled names."""
    seconds = _opened(arguments).seconds
    if arguments.seconds or arguments.csv:
        records = [{"speaker": name, "seconds": round(own, 2)} for name, own in seconds.items()]
        lines = (f"{printable(name)}\t{own:.1f}" for name, own in seconds.items())
        report_table(arguments, ["speaker", "seconds"], records, lines)
    else:
        report(arguments.json, list(seconds), map(printable, seconds))


def background(arguments: Arguments) -> None:
    """Train a background model on many people who will not be enrolled."""
    from fastspk.training.pretraining import STEPS

    flags.refuse_existing(arguments.output, arguments)
    steps = STEPS if arguments.steps is None else arguments.steps
    with progress_bar(steps, "step") as progress:
        trained = fastspk.train_background(
            arguments.speech,
            rooms=arguments.rooms,
            noises=arguments.noises,
            steps=steps,
            work=arguments.work,
            n_jobs=arguments.n_jobs,
            random_state=arguments.random_state or 0,
            progress=progress,
        )
    trained.save(arguments.output, overwrite=arguments.force)


def add_commands(commands: Commands) -> None:
    parser = command(
        commands, "fit", fit, "--json", "--force", "--false-accept-rate", *flags.BATCH, *flags.TRAINING
    )
    parser.add_argument("voices", metavar="VOICES", help=flags.SPEAKERS_HELP)
    parser.add_argument("-o", "--output", required=True, metavar="MODEL")

    parser = command(commands, "enroll", enroll, "model", "--json", "--channel", "--encoder")
    parser.add_argument("name", metavar="NAME")
    parser.add_argument("clips", nargs="+", metavar="CLIP", help="audio files, folders or manifests")

    shared = ("model", *flags.TABLE, "--encoder")
    command(commands, "remove", remove, *shared).add_argument("names", nargs="+", metavar="NAME")
    parser = command(commands, "rename", rename, *shared)
    parser.add_argument("old", metavar="OLD")
    parser.add_argument("new", metavar="NEW")

    parser = command(commands, "merge", merge, *shared)
    parser.add_argument("name", metavar="NAME")
    parser.add_argument("other", nargs="?", metavar="INTO")
    parser.add_argument("--into", metavar="INTO", help="the name to keep")

    parser = command(commands, "list", list_speakers, *shared)
    parser.add_argument("--seconds", action="store_true", help="with the seconds of speech enrolled")
    command(commands, "duplicates", duplicates, *shared, "--false-accept-rate")

    parser = command(commands, "calibrate", calibrate, "model", "--json", "--false-accept-rate", *flags.BATCH)
    parser.add_argument("clips", metavar="CLIPS", help=flags.SPEAKERS_HELP)

    parser = command(commands, "background", background, "--force", "--jobs", "--seed")
    parser.add_argument("speech", nargs="+", metavar="SPEECH", help=flags.SPEAKERS_HELP)
    parser.add_argument("-o", "--output", required=True, metavar="FILE")
    parser.add_argument(
        "--steps", type=int, metavar="N", help="of the speaker network; 0 keeps the shipped networks"
    )
    parser.add_argument("--rooms", metavar="FOLDER", help="measured impulse responses")
    parser.add_argument("--noises", metavar="FOLDER", help="recorded noises")
    parser.add_argument(
        "--work", metavar="FOLDER", help="for checkpoints, from which the same command goes on"
    )
