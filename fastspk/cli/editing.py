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
from fastspk.cli.output import FAILED, complain, progress_bar, report
from fastspk.common.text import printable
from fastspk.formats.corpus import normal_name, read_clips
from fastspk.formats.lines import file_error
from fastspk.storage.atomic import locked


def _report_model(arguments: Arguments, path: str, recognizer: "fastspk.Recognizer", **more: object) -> None:
    count = len(recognizer.speakers)
    line = f"{printable(path)}: {count} speaker{'s' * (count != 1)}"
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


@contextmanager
def _edited(arguments: Arguments, *, may_be_new: bool = False) -> Iterator["fastspk.Recognizer"]:
    """The model, which is saved again if all goes well. Other commands that change it wait."""
    with locked(arguments.model):
        is_new = may_be_new and not Path(arguments.model).exists()
        recognizer = fastspk.Recognizer() if is_new else fastspk.load(arguments.model)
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
    speakers = fastspk.load(arguments.model).speakers
    report(arguments.json, speakers, map(printable, speakers))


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

    parser = command(commands, "enroll", enroll, "model", "--json", "--channel")
    parser.add_argument("name", metavar="NAME")
    parser.add_argument("clips", nargs="+", metavar="CLIP", help="audio files, folders or manifests")

    command(commands, "remove", remove, "model", "--json").add_argument("names", nargs="+", metavar="NAME")
    command(commands, "list", list_speakers, "model", "--json")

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
