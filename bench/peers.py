"""Print the table of docs/speed.md that times the recognizer beside two neural encoders, on decoded audio."""

from timing import in_turns  # isort: skip

import os
import warnings
from functools import partial

import kaldi_native_fbank
import numpy as np
import onnxruntime
from speech_sets import ALL_1200, parser, print_table, read

import fastspk

RATE, ROUNDS = 16000, 2
SETS = {"learners": ("learners",), "all1200": ALL_1200}
# An encoder's time is in proportion to its audio, so it is timed on so many clips and scaled.
PEER_CLIPS = 150


def resemblyzer():
    import resemblyzer
    import torch

    torch.set_num_threads(1)
    # The weights in its package are in an old format, which PyTorch now reads only when told to.
    os.environ["TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD"] = "1"
    encoder = resemblyzer.VoiceEncoder("cpu", verbose=False)
    return lambda clips: [encoder.embed_utterance(resemblyzer.preprocess_wav(*clip)) for clip in clips]


def onnx_alone(path):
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


def seconds(clips):
    return sum(len(samples) / rate for samples, rate in clips)


def row(work, call, clips, peers):
    some = clips[:: len(clips) // PEER_CLIPS + 1]
    ours, *theirs = in_turns([call, *(partial(peer, some) for peer in peers)], ROUNDS)
    speed = seconds(clips) / ours
    return [
        work,
        f"{speed:,.0f}",
        *(f"{seconds(some) / t:.0f} ({speed * t / seconds(some):.1f}x)" for t in theirs),
    ]


def rows(speech, peers):
    recognizer = fastspk.Recognizer()
    for name, sets in SETS.items():
        (voices, names), (clips, _) = (read(speech, part, *sets) for part in ("enroll", "test"))
        yield row(f"fit, `{name}`", partial(recognizer.fit, voices, names), voices, peers)
        yield row(f"identify, `{name}`", partial(recognizer.identify_many, clips), clips, peers)


def main():
    warnings.simplefilter("ignore")
    flags = parser(__doc__)
    flags.add_argument("campplus", help="its ONNX file")
    arguments = flags.parse_args()
    peers = resemblyzer(), onnx_alone(arguments.campplus)
    print_table(
        [f"at `{fastspk.kernels.simd_level()}`", "fastspk", "Resemblyzer", "CAM++"],
        rows(arguments.speech, peers),
    )


if __name__ == "__main__":
    main()
