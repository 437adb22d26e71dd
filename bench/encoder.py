"""Print the speed table of docs/encoders.md: an ONNX encoder plugged in, beside the same file alone."""

from timing import in_turns  # isort: skip

import warnings

import numpy as np
from peers import onnx_alone
from speech_sets import parser, print_table, read

import fastspk

RATE, ROUNDS = 16000, 2


def main():
    warnings.simplefilter("ignore", fastspk.EnrollmentWarning)
    flags = parser(__doc__)
    flags.add_argument("encoder")
    arguments = flags.parse_args()
    enrolment, (tests, _) = (read(arguments.speech, part, "sessions") for part in ("enroll", "test"))
    long = np.concatenate([samples for samples, _ in tests])[: 600 * RATE], RATE
    recognizer, peer = (
        fastspk.Recognizer(encoder=arguments.encoder).fit(*enrolment),
        onnx_alone(arguments.encoder),
    )
    jobs = {
        "`fit` of `sessions`": (lambda: recognizer.fit(*enrolment), lambda: peer(enrolment[0])),
        "`identify_many` of its tests": (lambda: recognizer.identify_many(tests), lambda: peer(tests)),
        "`identify` of 10 minutes": (lambda: recognizer.identify(long), lambda: peer([long])),
    }
    times = {work: in_turns(pair, ROUNDS) for work, pair in jobs.items()}
    print_table(
        ["work", "fastspk (s)", "the encoder alone (s)", "ratio"],
        ([work, f"{ours:.2f}", f"{its:.2f}", f"{its / ours:.1f}x"] for work, (ours, its) in times.items()),
    )


if __name__ == "__main__":
    main()
