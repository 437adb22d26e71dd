"""Commands that read and write the files of Kaldi and VoxCeleb pipelines."""

import sys
from collections.abc import Mapping
from pathlib import Path

import numpy as np

import fastspk
from fastspk.audio.reading import Audio
from fastspk.cli import flags
from fastspk.cli.flags import Arguments, Commands, command
from fastspk.cli.output import progress_bar, report
from fastspk.common.text import printable, token
from fastspk.common.types import Floats
from fastspk.embedding.quantised import unit
from fastspk.formats.kaldi import read_vectors, write_vectors
from fastspk.formats.trial_lists import read_trials, write_scores


def _after_model(arguments: Arguments, least: int) -> tuple[str | None, list[str]]:
    """The model and the paths after it. With --encoder or --embeddings, only a .fspk file is a model."""
    paths = arguments.paths
    is_optional = arguments.encoder or getattr(arguments, "embeddings", None)
    model = paths[0] if not is_optional or Path(paths[0]).suffix.lower() == ".fspk" else None
    if len(rest := paths[model is not None :]) < least:
        raise ValueError("too few paths; see --help")
    return model, rest


def embed(arguments: Arguments) -> None:
    """Write each clip's embedding to a .npy file, or to a Kaldi .ark with its .scp. Prints the rows' ids."""
    arguments.model, arguments.clips = _after_model(arguments, 1)
    output = Path(arguments.output)
    if output.suffix not in (".npy", ".ark"):
        raise ValueError(f"the output must end in .npy or .ark, not {output.name!r}")
    for path in [output, output.with_suffix(".scp")] if output.suffix == ".ark" else [output]:
        flags.refuse_existing(path, arguments)
    utterances = flags.listed(arguments)
    ids, clips = [u.id for u in utterances], [u.audio for u in utterances]
    with flags.executor(arguments) as executor, progress_bar(len(clips)) as progress:
        vectors = flags.loaded(arguments).embed(clips, executor=executor, progress=progress)
    if output.suffix == ".ark":
        write_vectors(output, output.with_suffix(".scp"), ids, vectors)
    else:
        np.save(output, vectors)
    report(arguments.json, ids, map(printable, ids))


def _clips_by_id(arguments: Arguments) -> dict[str, Audio]:
    clips: dict[str, Audio] = {}
    for utterance in flags.listed(arguments):
        if clips.setdefault(utterance.id, utterance.audio) != utterance.audio:
            raise ValueError(f"two different clips have the id {utterance.id!r}")
    return clips


def _cosines(pairs: list[tuple[str, str]], vectors: Mapping[str, Floats]) -> Floats:
    keys = {key: key if key in vectors else token(key) for pair in pairs for key in pair}
    if missing := sorted(key for key, stored in keys.items() if stored not in vectors):
        raise ValueError(f"the trials name {len(missing)} unknown clips, such as {missing[0]!r}")
    directions = {key: unit(vectors[stored]) for key, stored in keys.items()}
    return np.array([directions[enroll] @ directions[test] for enroll, test in pairs])


def _scores(arguments: Arguments, pairs: list[tuple[str, str]]) -> Floats:
    if arguments.embeddings:
        if arguments.model or arguments.clips:
            raise ValueError("--embeddings takes the place of the model and the clips")
        return _cosines(pairs, read_vectors(Path(arguments.embeddings)))
    clips = _clips_by_id(arguments)
    recognizer = flags.loaded(arguments)
    with flags.executor(arguments) as executor, progress_bar(None) as progress:
        if arguments.model:
            return recognizer.score_trials(pairs, clips, executor=executor, progress=progress)
        keys = sorted(clips.keys() & {key for pair in pairs for key in pair})
        vectors = recognizer.embed([clips[key] for key in keys], executor=executor, progress=progress)
    return _cosines(pairs, dict(zip(keys, vectors, strict=True)))


def score(arguments: Arguments) -> None:
    """Score a Kaldi or VoxCeleb trial list. If it has labels, report the error rates."""
    if arguments.output:
        flags.refuse_existing(arguments.output, arguments)
    arguments.model, (listing, *arguments.clips) = _after_model(arguments, 1 if arguments.embeddings else 2)
    trials = read_trials(listing)
    scores = _scores(arguments, [(trial.enroll, trial.test) for trial in trials])
    is_labelled = {trial.target for trial in trials} == {True, False}
    if arguments.output:
        with Path(arguments.output).open("w", encoding="utf-8") as file:
            write_scores(file, trials, scores.tolist())
    elif not is_labelled:
        write_scores(sys.stdout, trials, scores.tolist())
        return

    figures = {}
    line = f"{len(trials)} trials"
    if is_labelled:
        measures = fastspk.evaluation
        labels = [bool(trial.target) for trial in trials]
        figures = {
            "eer": measures.equal_error_rate(scores, labels),
            "min_dcf": measures.min_dcf(scores, labels),
        }
        line += f": EER {figures['eer']:.2%}, minDCF {figures['min_dcf']:.3f}"
        # Cosines are no likelihood ratios.
        if arguments.model:
            figures["cllr"] = measures.cllr(scores, labels)
            line += f", Cllr {figures['cllr']:.3f}"
    report(arguments.json, {"trials": len(trials), **figures}, [line])


def add_commands(commands: Commands) -> None:
    sources = "CLIPS are audio files, folders, manifests or Kaldi data directories"
    parser = command(commands, "embed", embed, "--json", "--force", *flags.BATCH)
    parser.usage = "%(prog)s [options] (MODEL | --encoder ONNX) CLIPS... -o FILE"
    parser.add_argument("paths", nargs="+", metavar="MODEL, CLIPS", help=sources)
    parser.add_argument("-o", "--output", required=True, metavar="FILE", help="a .npy or .ark file")

    parser = command(commands, "score", score, "--json", "--force", *flags.BATCH)
    parser.usage = (
        "%(prog)s [options] (MODEL | --encoder ONNX) TRIALS CLIPS... [-o SCORES]\n"
        "       %(prog)s [options] TRIALS --embeddings SCP [-o SCORES]"
    )
    parser.add_argument("paths", nargs="+", metavar="MODEL, TRIALS, CLIPS", help=sources)
    parser.add_argument("--embeddings", metavar="SCP", help="Kaldi vectors, to compare by cosine")
    parser.add_argument("-o", "--output", metavar="SCORES", help="by default, unlabelled trials' are printed")
