"""Print the speed table of docs/encoders.md: an ONNX encoder plugged in, beside the same file alone."""

import time
import warnings

import kaldi_native_fbank
import numpy as np
import onnxruntime
from speech_sets import parser, print_table, read

import fastspk

RATE, ROUNDS = 16000, 2


def alone(path):
    """As sherpa-onnx runs it: Kaldi's filter banks of a whole clip, on one thread."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, options)

    def embed(clip):
        settings = kaldi_native_fbank.FbankOptions()
        settings.frame_opts.dither, settings.mel_opts.num_bins = 0, 80
        bank = kaldi_native_fbank.OnlineFbank(settings)
        bank.accept_waveform(RATE, clip[0])
        frames = np.stack([bank.get_frame(frame) for frame in range(bank.num_frames_ready)])
        return session.run(None, {session.get_inputs()[0].name: (frames - frames.mean(axis=0))[None]})[0]

    return lambda clips: list(map(embed, clips))


def in_turns(*jobs):
    """The best seconds of each."""
    times = np.empty((ROUNDS, len(jobs)))
    for turn, index in np.ndindex(times.shape):
        start = time.process_time()
        jobs[index]()
        times[turn, index] = time.process_time() - start
    return times.min(axis=0)


def main():
    warnings.simplefilter("ignore", fastspk.EnrollmentWarning)
    flags = parser(__doc__)
    flags.add_argument("encoder")
    arguments = flags.parse_args()
    enrolment, (tests, _) = (read(arguments.speech, part, "sessions") for part in ("enroll", "test"))
    long = np.concatenate([samples for samples, _ in tests])[: 600 * RATE], RATE
    recognizer, peer = fastspk.Recognizer(encoder=arguments.encoder).fit(*enrolment), alone(arguments.encoder)
    times = {
        "`fit` of `sessions`": in_turns(lambda: recognizer.fit(*enrolment), lambda: peer(enrolment[0])),
        "`identify_many` of its tests": in_turns(
            lambda: recognizer.identify_many(tests), lambda: peer(tests)
        ),
        "`identify` of 10 minutes": in_turns(lambda: recognizer.identify(long), lambda: peer([long])),
    }
    print_table(
        ["work", "fastspk (s)", "the encoder alone (s)", "ratio"],
        ([work, f"{ours:.2f}", f"{its:.2f}", f"{its / ours:.1f}x"] for work, (ours, its) in times.items()),
    )


if __name__ == "__main__":
    main()
