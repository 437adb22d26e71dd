"""Print the table of docs/thresholds.md for `verify`, in galleries built by `fit` and by `enroll`."""

import copy
import warnings

import numpy as np
from speech_sets import of_speakers, parser, print_table, read

import fastspk
from fastspk.evaluation import cllr, evaluate

SETS = ("sessions", "learners", "onemic", "calls")


def percent(flags, decimals=1):
    return f"{100 * np.mean(flags):.{decimals}f}"


def enrolled_one_by_one(clips, names):
    recognizer = fastspk.Recognizer()
    for name in np.unique(names):
        recognizer.enroll(name, of_speakers((clips, names), [name])[0])
    return recognizer


def verification(recognizer, test):
    """Impostors and true claims accepted at each setting, then Cllr and top-1."""
    results = [
        evaluate(copy.copy(recognizer).set_params(false_accept_rate=rate), *test)[0]
        for rate in (0.001, 0.01, 0.05)
    ]
    return [
        *(
            f"{percent(each.false_accept_rate, 2)} / {percent(1 - each.false_reject_rate)}"
            for each in results
        ),
        f"{cllr(results[0].scores, results[0].is_target):.3f}",
        percent(results[0].accuracy.value),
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


if __name__ == "__main__":
    main()
