"""Time every option, method and command of the recognizer on real speech, for docs/speed.md."""

from timing import best, duration  # isort: skip

import itertools
import shlex
import subprocess
import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path

import av
import numpy as np
import soundfile
import soxr
from speech_sets import parser, print_table, read

import fastspk
from fastspk.audio.reading import read_audio
from fastspk.pipeline.options import PROJECTIONS

RATE = 16000
OPTIONS = [
    {},
    {"vad": False},
    {"projection": None},
    {"classifier": "svm"},
    {"classifier": "gmm"},
    *({"projection": name} for name in PROJECTIONS[1:]),
    {"features": "mfcc"},
    {"features": "pitch"},
    {"backend": "reference"},
]
# File name, rate and channels.
FORMATS = [
    ("a.wav", 16000, 1),
    ("b.wav", 8000, 1),
    ("c.wav", 48000, 2),
    ("a.flac", 16000, 1),
    ("a.ogg", 16000, 1),
    ("a.mp3", 44100, 2),
    ("a.m4a", 44100, 2),
    ("a.mp4", 48000, 2),
]


def speed(clips, seconds):
    return f"{sum(len(samples) for samples, _ in clips) / RATE / seconds:,.0f}x"


def options(enrolment, clips):
    for chosen in OPTIONS:
        recognizer = fastspk.Recognizer(**chosen)
        fit = best(partial(recognizer.fit, *enrolment), 1 if chosen else 3)
        label = ", ".join(f"`{name}={value!r}`" for name, value in chosen.items()) or "defaults"
        yield label, speed(enrolment[0], fit), speed(clips, best(partial(recognizer.identify_many, clips), 2))


def methods(recognizer, clips, names):
    """On one clip, on many, and on one long recording."""
    long = np.concatenate([samples for samples, _ in clips[:150]]), RATE
    keyed = {str(index): clip for index, clip in enumerate(clips[:150])}

    def trials(count):
        return partial(
            recognizer.score_trials, list(itertools.product(recognizer.speakers, list(keyed)[:count])), keyed
        )

    for name, call in {
        "identify": recognizer.identify,
        "verify": partial(recognizer.verify, name=recognizer.speakers[0]),
        "embed": recognizer.embed,
        "compare": lambda clip: recognizer.compare(clip, clips[1]),
        "diarize": recognizer.diarize,
        "search": partial(recognizer.search, recognizer.speakers[0]),
        "timeline": recognizer.timeline,
        "enroll": lambda clip: recognizer.enroll("new", clip).remove("new"),
        "mfcc": fastspk.mfcc,
        "vad": fastspk.vad,
        "pitch": fastspk.pitch,
    }.items():
        yield f"`{name}`", *(duration(best(partial(call, clip), 5)) for clip in (clips[0], long))
    for name, calls in {
        "identify_many": lambda n: partial(recognizer.identify_many, clips[:n]),
        "score_trials": trials,
        "calibrate": lambda n: partial(recognizer.calibrate, clips[:n], names[:n]),
        "evaluate": lambda n: partial(fastspk.evaluation.evaluate, recognizer, clips[:n], names[:n]),
    }.items():
        yield f"`{name}`, in clips of 4 s", *(duration(best(calls(count), 5)) for count in (1, 150))


def write(path, samples, rate, channels):
    frames = np.repeat(soxr.resample(samples, RATE, rate)[:, None], channels, 1)
    if path.suffix not in (".m4a", ".mp4"):
        return soundfile.write(path, frames, rate)
    with av.open(path, "w") as file:
        stream = file.add_stream("aac", rate, layout="stereo")
        frame = av.AudioFrame.from_ndarray(frames.T.copy(), "fltp", "stereo")
        frame.sample_rate = rate
        return file.mux([*stream.encode(frame), *stream.encode(None)])


def formats(recognizer, samples, folder):
    for name, rate, channels in FORMATS:
        write(path := folder / name, samples, rate, channels)
        calls = partial(recognizer.identify, path), partial(read_audio, path)
        label = f"{rate / 1000:g} kHz {'stereo ' * (channels - 1)}{path.suffix[1:].upper()}"
        yield label, *(duration(best(call, 30)) for call in calls)


def commands(enrolment, clips, names, folder):
    for part, labelled in {"voices": enrolment, "tests": (clips, names)}.items():
        for index, (clip, name) in enumerate(zip(*labelled, strict=True)):
            (folder / part / name).mkdir(parents=True, exist_ok=True)
            soundfile.write(folder / part / name / f"{index}.wav", *clip)
    long = np.concatenate([samples for samples, _ in clips[:150]])
    write(folder / "long.wav", long, RATE, 1)
    write(folder / "long.m4a", long, 44100, 2)
    (folder / "trials").write_text(
        "".join(f"{who} {name}/{i}.wav\n" for i, name in enumerate(names) for who in set(names))
    )
    for line in [
        "--version",
        "demo",
        "fit voices -o m.fspk --force",
        "list m.fspk",
        "identify m.fspk a.wav",
        f"verify m.fspk a.wav {names[0]}",
        "enroll m.fspk new a.wav",
        "identify m.fspk tests",
        "embed m.fspk tests -o e.npy --force",
        "score m.fspk trials tests -o s.txt --force",
        "calibrate m.fspk tests",
        "evaluate m.fspk tests",
        "compare a.wav a.wav",
        "diarize long.wav",
        "diarize long.m4a",
        f"search m.fspk {names[0]} tests",
        "timeline m.fspk long.wav",
        "plot vad a.wav -o p.png --force",
    ]:
        command = [sys.executable, "-m", "fastspk", *shlex.split(line)]
        run = partial(subprocess.run, command, cwd=folder, capture_output=True, check=True)
        yield f"`fastspk {line.split(' -o ')[0]}`", duration(best(run))


def main():
    warnings.simplefilter("ignore", fastspk.EnrollmentWarning)
    flags, tables = parser(__doc__), ["methods", "formats", "commands", "options"]
    flags.add_argument("--only", nargs="+", choices=tables, default=tables)
    arguments = flags.parse_args()
    enrolment, (clips, names) = (read(arguments.speech, part, "sessions") for part in ("enroll", "test"))
    fitted = partial(fastspk.Recognizer().fit, *enrolment)
    with tempfile.TemporaryDirectory() as name:
        soundfile.write(Path(name, "a.wav"), *clips[0])
        for table in arguments.only:
            print_table(
                *{
                    "methods": (["call", "4 s", "10 minutes"], methods(fitted(), clips, names)),
                    "formats": (
                        ["a 4 s file", "`identify`", "decoding and resampling alone"],
                        formats(fitted(), clips[0][0], Path(name)),
                    ),
                    "commands": (["whole process", "time"], commands(enrolment, clips, names, Path(name))),
                    "options": (["options", "`fit`", "`identify_many`"], options(enrolment, clips)),
                }[table]
            )


if __name__ == "__main__":
    main()
