"""Print what start-up, threads, large galleries and long recordings cost, for docs/speed.md."""

import os
import subprocess
import sys
import tempfile
import timeit
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import soundfile
import soxr
from speech_sets import ALL_1200, parser, print_table, read

import fastspk

RATE = 16000


def best(call, repeat=3):
    return min(timeit.repeat(call, number=1, repeat=repeat))


def python(*arguments, **environment):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, env=os.environ | environment).stdout


def peak_megabytes(program):
    """Linux's high-water mark of resident memory, which starts afresh in a new program."""
    status = python("-c", f"import fastspk; {program}; print(open('/proc/self/status').read())").decode()
    return f"{int(status.split('VmHWM:')[1].split()[0]) / 1024:.0f} MB"


def with_gallery_of(recognizer, size):
    """The same voiceprints over and over: good for cost alone."""
    model, large = recognizer._model, fastspk.Recognizer()
    gallery = model.gallery.take(list(np.arange(size) % len(model.gallery.speakers)))
    large._model = replace(model, gallery=replace(gallery, speakers=[f"speaker {i}" for i in range(size)]))
    return large


def start_up(model, clip, folder):
    for program in ("import numpy", "import fastspk", "import fastspk; fastspk.Recognizer"):
        yield f"`python -c '{program}'`", f"{best(lambda p=program: python('-c', p), 5):.2f} s"
    for state, repeat in (("the first time", 1), ("after that", 5)):
        seconds = best(
            lambda: python("-m", "fastspk", "identify", model, clip, NUMBA_CACHE_DIR=str(folder)), repeat
        )
        yield f"a whole `fastspk identify`, {state}", f"{seconds:.2f} s"


def batches(recognizer, enrolment, clips, folder):
    batch, singly = (
        best(lambda: recognizer.identify_many(clips)),
        best(lambda: list(map(recognizer.identify, clips))),
    )
    yield (
        "`identify` of a 4 s clip",
        f"{1000 * singly / len(clips):.2f} ms, {singly / batch:.1f}x its share of a batch",
    )
    soundfile.write(
        mp3 := folder / "a.mp3", np.repeat(soxr.resample(clips[0][0], RATE, 44100)[:, None], 2, 1), 44100
    )
    decoding = best(lambda: soundfile.read(mp3, dtype="float32"), 9)
    whole = best(lambda: recognizer.identify(mp3), 9)
    yield "the same from 44.1 kHz stereo MP3", f"{1000 * whole:.1f} ms, {1000 * decoding:.1f} of it decoding"
    for name, work in {
        "`identify_many`": lambda r: r.identify_many(clips),
        "`fit`": lambda r: r.fit(*enrolment),
    }.items():
        one, two = (best(lambda j=jobs, w=work: w(recognizer.set_params(n_jobs=j)), 2) for jobs in (None, 2))
        yield f"{name} on two threads", f"{one / two:.2f}x"


def galleries(recognizer, clips, folder):
    sized = {size: with_gallery_of(recognizer, size) for size in (100, 1200, 100_000)}
    times = (
        f"{1000 * best(lambda r=sized[size]: r.identify(clips[0]), 30):.1f} ms" for size in (100, 100_000)
    )
    yield "`identify` among 100 and 100,000", " and ".join(times)
    sized[100_000].save(path := folder / "large.fspk")
    yield (
        f"`load` of 100,000 ({path.stat().st_size / 1e6:.0f} MB)",
        f"{best(lambda: fastspk.load(path)):.2f} s",
    )
    yield "`enroll` of 20 s among 1,200", f"{best(lambda: sized[1200].enroll('new', clips[:5])):.3f} s"
    minute, stream = np.concatenate([samples for samples, _ in clips[:15]]), recognizer.stream(RATE)
    seconds = best(lambda: [(stream.feed(chunk), stream.current) for chunk in minute.reshape(-1, 320)])
    yield "a stream in 20 ms chunks, asking for `current` after each", f"{seconds / 60:.2%} of a core"


def memory(model, clips, speech, folder):
    samples = np.concatenate([samples for samples, _ in clips])
    with soundfile.SoundFile(path := folder / "long.wav", "w", RATE, 1) as file:
        while file.frames < 4 * 3600 * RATE:
            file.write(samples[: 4 * 3600 * RATE - file.frames])
    yield (
        "peak memory of a 4-hour `timeline`",
        peak_megabytes(f"fastspk.load({str(model)!r}).timeline({str(path)!r})"),
    )
    for label, sets in {
        "`all1200`": ALL_1200,
        "`sessions`": ["sessions"],
        "ten times `sessions`": ["sessions"] * 10,
    }.items():
        files = [file for name in sets for file in speech.absolute().glob(f"{name}/enroll/*/*")]
        rows = "".join(f"{index},{file},{file.parent.name}\n" for index, file in enumerate(files))
        (manifest := folder / "voices.csv").write_text("id,path,speaker\n" + rows)
        yield (
            f"peak memory of fitting {label} from disk",
            peak_megabytes(f"fastspk.Recognizer().fit({str(manifest)!r})"),
        )


def main():
    warnings.simplefilter("ignore", fastspk.EnrollmentWarning)
    options = parser(__doc__)
    options.add_argument("--memory", action="store_true", help="measure memory instead, which takes minutes")
    arguments = options.parse_args()
    enrolment, (clips, _) = (read(arguments.speech, part, "sessions") for part in ("enroll", "test"))
    recognizer = fastspk.Recognizer().fit(*enrolment)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        recognizer.save(model := folder / "m.fspk")
        soundfile.write(clip := folder / "a.wav", *clips[0])
        if arguments.memory:
            rows = memory(model, clips, arguments.speech, folder)
        else:
            rows = [
                *start_up(model, clip, folder),
                *galleries(recognizer, clips, folder),
                *batches(recognizer, enrolment, clips, folder),
            ]
        print_table(["what", "cost"], rows)


if __name__ == "__main__":
    main()
