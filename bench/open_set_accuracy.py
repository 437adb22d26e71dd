"""Print the tables of docs/thresholds.md: strangers, impostors, and galleries built by `enroll`."""

import copy
import warnings

import numpy as np
from speech_sets import of_speakers, parser, print_table, read

import fastspk
from fastspk.evaluation import cllr

SETS = ("sessions", "learners")
DRAWS, STRANGERS = 40, 150


def percent(flags, decimals=1):
    return f"{100 * np.mean(flags):.{decimals}f}"


def enrolled_one_by_one(clips, names):
    recognizer = fastspk.Recognizer()
    for name in np.unique(names):
        recognizer.enroll(name, of_speakers((clips, names), [name])[0])
    return recognizer


def small_gallery(enrolment, test, size):
    """Over random galleries: the shares of enrolled clips named and of strangers' clips accepted."""
    rng, named, accepted = np.random.default_rng(size), [], []
    for _ in range(DRAWS):
        speakers = rng.choice(np.unique(test[1]), size, replace=False)
        recognizer = fastspk.Recognizer().fit(*of_speakers(enrolment, speakers))
        clips, names = of_speakers(test, speakers)
        named += [m.speaker == name for m, name in zip(recognizer.identify_many(clips), names, strict=True)]
        strangers = rng.choice(np.flatnonzero(~np.isin(test[1], speakers)), STRANGERS, replace=False)
        accepted += [m.speaker is not None for m in recognizer.identify_many([test[0][i] for i in strangers])]
    return f"{percent(named)} / {percent(accepted)}"


def verification(recognizer, test):
    """Impostors and true claims accepted at each setting, then Cllr and top-1."""
    (clips, names), claims = test, recognizer.speakers
    scores, is_target, cells = recognizer.decision_function(clips), np.equal.outer(names, claims), []
    for rate in (0.001, 0.01, 0.05):
        strict = copy.copy(recognizer).set_params(false_accept_rate=rate)
        accepted = scores >= np.array([[strict.verify(clip, claims[0]).threshold] for clip in clips])
        cells.append(f"{percent(accepted[~is_target], 2)} / {percent(accepted[is_target])}")
    return [
        *cells,
        f"{cllr(scores, is_target):.3f}",
        percent(np.array(claims)[scores.argmax(axis=1)] == names),
    ]


def main():
    warnings.simplefilter("ignore", fastspk.EnrollmentWarning)
    speech = parser(__doc__).parse_args().speech
    data = {name: (read(speech, "enroll", name), read(speech, "test", name)) for name in SETS}
    builders = {"`fit`": lambda *clips: fastspk.Recognizer().fit(*clips), "`enroll`": enrolled_one_by_one}
    print_table(
        ["gallery", "at 0.1%", "at 1%", "at 5%", "Cllr", "top-1"],
        (
            [f"`{name}` by {way}", *verification(build(*data[name][0]), data[name][1])]
            for name in SETS
            for way, build in builders.items()
        ),
    )
    print_table(
        ["speakers", *SETS],
        ([str(size), *(small_gallery(*data[n], size) for n in SETS)] for size in (1, 2, 3, 10)),
    )


if __name__ == "__main__":
    main()
