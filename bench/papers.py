"""Run one paper's experiment, print its tables for docs/papers.md and draw its pictures."""

import warnings
from pathlib import Path

import numpy as np
from speech_sets import ALL_1200, of_speakers, parser, print_table, read

import fastspk
from fastspk.evaluation import evaluate, plots
from fastspk.frontend.voice_source import pulse_vector

IMAGES = Path(__file__).resolve().parents[1] / "docs" / "images"


def save(figure, name):
    figure.savefig(IMAGES / f"{name}.png", dpi=80)


def cell(result):
    return f"{100 * result.accuracy.value:.1f} / {100 * result.eer.value:.2f}"


def kernel_features(speech):
    """KLDA, KICA, KPCA and no projection of MFCCs, with a mixture for each speaker."""
    own, crowd = read(speech, "enroll", "languages"), read(speech, "enroll", "crowd")
    others = of_speakers(crowd, np.setdiff1d(crowd[1], own[1])[::3][:179])
    among_200 = own[0] + others[0], np.concatenate([own[1], others[1]])
    rows, shortest = [], {}
    for projection in ("klda", "kica", "kpca", None):
        name = (projection or "none").upper()
        recognizer = fastspk.Recognizer(features="mfcc", projection=projection, classifier="gmm")
        results = evaluate(
            recognizer.fit(*read(speech, "enroll", "short")),
            *read(speech, "test", "short"),
            seconds=[6, 4, 2],
        )
        shortest[name] = results[-1]
        results += evaluate(recognizer.fit(*among_200), *read(speech, "test", "languages"))
        rows.append([name, *map(cell, results)])
    print_table(["projection", "6 s", "4 s", "2 s", "other language"], rows)

    save(plots.det(shortest), "det")
    enrolment = read(speech, "enroll", "sessions")
    pair = {
        f"speaker {i + 1}": of_speakers(enrolment, [n])[0] for i, n in enumerate(np.unique(enrolment[1])[:2])
    }
    for picture in (plots.scatter, plots.variable_curves, plots.scree):
        save(picture(pair), picture.__name__.replace("_", "-"))


def first_seconds(clips, names, seconds):
    """Each speaker's clips up to this length in all."""
    left, kept = dict.fromkeys(names, seconds), []
    for (samples, rate), name in zip(clips, names, strict=True):
        if left[name] >= 3:
            kept.append(((samples[: int(left[name] * rate)], rate), name))
            left[name] -= len(samples) / rate
    return tuple(zip(*kept, strict=True))


def pitch_and_factors(speech):
    """PFA against MPCA of pitch features, with the SVM, by noise, VAD and population."""
    enrolment, (clips, names) = (read(speech, part, *ALL_1200) for part in ("enroll", "test"))
    enrolment = first_seconds(*enrolment, 12)
    one_each = np.unique(names, return_index=True)[1]
    test, sizes, systems = ([clips[i] for i in one_each], names[one_each]), [150, 300, 600, 1200], {}
    for projection, vad in [("pfa", True), ("mpca", True), ("pfa", False), ("mpca", False)]:
        recognizer = fastspk.Recognizer(features="pitch", projection=projection, classifier="svm", vad=vad)
        conditions = {"snrs_db": [None, 30, 20, 10], "noises": ["white", "channel"], "populations": sizes}
        systems[projection.upper() + ("" if vad else ", no VAD")] = evaluate(
            recognizer.fit(*enrolment), *test, **conditions
        )

    def results(keep):
        return {name: [result for result in every if keep(result)] for name, every in systems.items()}

    def table(chosen, label):
        header = ["system", *map(label, chosen["PFA"])]
        print_table(
            header, ([name, *(f"{100 * r.accuracy.value:.1f}" for r in row)] for name, row in chosen.items())
        )

    by_population = results(lambda r: r.condition == "white 20 dB")
    table(results(lambda r: len(r.speakers) == 1200), lambda r: r.condition)
    table(by_population, lambda r: f"{len(r.speakers):,} speakers")
    save(plots.accuracy_by_snr(results(lambda r: len(r.speakers) == 1200 and r.noise == "white")), "snr")
    save(plots.accuracy_by_population(by_population), "population")


def literal_pulses(speech):
    """The paper's features as written: each clip's pulse instants and strengths, padded with zeros."""
    (X, y), (tests, truth) = (
        (np.array([pulse_vector(samples, "compiled", pulses=256) for samples, _ in clips]), names)
        for clips, names in (read(speech, part, "learners") for part in ("enroll", "test"))
    )
    rows = []
    for name, projection in {
        "PFA": fastspk.PrincipalFactorAnalysis(64, max_iter=20, tol=0),
        "MPCA": fastspk.MultilinearPCA((2, 32), n_rows=2),
    }.items():
        scale = X.std(axis=0) + 1e-9
        svm = fastspk.FobosSVM(max_iter=50, tol=0).fit(projection.fit_transform(X / scale), y)
        rows.append([name, f"{100 * np.mean(svm.predict(projection.transform(tests / scale)) == truth):.1f}"])
    print_table(["projection", "top-1 (%)"], rows)


if __name__ == "__main__":
    experiments = {"kernel": kernel_features, "pitch": pitch_and_factors, "pulses": literal_pulses}
    options = parser(__doc__)
    options.add_argument("experiment", choices=experiments)
    arguments = options.parse_args()
    warnings.simplefilter("ignore", fastspk.EnrollmentWarning)
    experiments[arguments.experiment](arguments.speech)
