"""Commands that read and write the files of Kaldi and VoxCeleb pipelines."""

from pathlib import Path

import numpy as np

import fastspk
from fastspk.audio.reading import Audio
from fastspk.cli import flags
from fastspk.cli.flags import Arguments, Commands, command
from fastspk.cli.output import progress_bar, report
from fastspk.common.text import printable
from fastspk.formats.kaldi import write_vectors
from fastspk.formats.trial_lists import read_trials, write_scores


def embed(arguments: Arguments) -> None:
    """Write each clip's embedding to a .npy file, or to a Kaldi .ark with its .scp. Prints the rows' ids."""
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


def score(arguments: Arguments) -> None:
    """Score a Kaldi or VoxCeleb trial list. If it has labels, report the error rates."""
    flags.refuse_existing(arguments.output, arguments)
    trials = read_trials(arguments.trials)
    clips = _clips_by_id(arguments)
    with flags.executor(arguments) as executor, progress_bar(None) as progress:
        pairs = [(trial.enroll, trial.test) for trial in trials]
        scores = flags.loaded(arguments).score_trials(pairs, clips, executor=executor, progress=progress)
    with Path(arguments.output).open("w", encoding="utf-8") as file:
        write_scores(file, trials, scores.tolist())

    figures = {}
    line = f"{len(trials)} trials"
    if {trial.target for trial in trials} == {True, False}:
        measures = fastspk.evaluation
        labels = [bool(trial.target) for trial in trials]
        eer, cost, cllr = (
            f(scores, labels) for f in (measures.equal_error_rate, measures.min_dcf, measures.cllr)
        )
        figures = {"eer": eer, "min_dcf": cost, "cllr": cllr}
        line += f": EER {eer:.2%}, minDCF {cost:.3f}, Cllr {cllr:.3f}"
    report(arguments.json, {"trials": len(trials), **figures}, [line])


def add_commands(commands: Commands) -> None:
    sources = "audio files, folders, manifests or Kaldi data directories"
    parser = command(commands, "embed", embed, "model", "--json", "--force", *flags.BATCH)
    parser.add_argument("clips", nargs="+", metavar="CLIPS", help=sources)
    parser.add_argument("-o", "--output", required=True, metavar="FILE", help="a .npy or .ark file")

    parser = command(commands, "score", score, "model", "--json", "--force", *flags.BATCH)
    parser.add_argument("trials", metavar="TRIALS")
    parser.add_argument("clips", nargs="+", metavar="CLIPS", help=f"{sources} that hold the trials' ids")
    parser.add_argument("-o", "--output", required=True, metavar="SCORES")
