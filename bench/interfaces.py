"""Print what start-up, threads, large galleries and ten times the input cost, for docs/speed.md."""

from timing import best, in_turns  # isort: skip

import multiprocessing
import os
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import soundfile
from speech_sets import ALL_1200, parser, print_table, read

import fastspk

RATE = 16000


def python(*arguments, **environment):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, env=os.environ | environment).stdout


def time_and_memory(program):
    """With Linux's high-water mark of resident memory, which starts afresh in a new program."""
    start = time.perf_counter()
    status = python("-c", f"import fastspk; {program}; print(open('/proc/self/status').read())").decode()
    return f"{time.perf_counter() - start:.1f} s, {int(status.split('VmHWM:')[1].split()[0]) / 1024:.0f} MB"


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


def singles(recognizer, clips):
    batch, singly = in_turns(
        [partial(recognizer.identify_many, clips), lambda: list(map(recognizer.identify, clips))], 9
    )
    yield (
        "`identify` of a 4 s clip",
        f"{1000 * singly / len(clips):.2f} ms, {singly / batch:.1f}x its share of a batch",
    )


def threads(enrolment, clips):
    """Beside two processes that each do the whole job, which is the most that the machine allows."""
    one, two = (fastspk.Recognizer(n_jobs=jobs).fit(*enrolment) for jobs in (1, 2))
    context = multiprocessing.get_context("fork")

    def gains(work):
        def twice():
            (other := context.Process(target=work, args=[one])).start()
            work(one)
            other.join()

        alone, threaded, forked = (best(call, 1) for call in (partial(work, one), partial(work, two), twice))
        return alone / threaded, 2 * alone / forked

    for name, work in {
        "`identify_many`": lambda r: r.identify_many(3 * clips),
        "`fit`": lambda r: r.fit(*enrolment),
    }.items():
        threaded, forked = map(statistics.median, zip(*(gains(work) for _ in range(3)), strict=True))
        yield (
            f"{name} of `learners` on two threads",
            f"{threaded:.2f}x, where two processes give {forked:.2f}x",
        )


def tenfold(recognizer, clips):
    def recording(count):
        return np.concatenate([samples for samples, _ in clips[:count]]), RATE

    def among(speakers):
        return partial(with_gallery_of(recognizer, speakers).identify_many, clips[:100])

    for name, calls in {
        "`identify_many` of 590 clips against 59": [
            partial(recognizer.identify_many, clips[:n]) for n in (59, 590)
        ],
        "`identify` of 30 minutes against 3": [partial(recognizer.identify, recording(n)) for n in (45, 450)],
        "`timeline` of 30 minutes against 3": [partial(recognizer.timeline, recording(n)) for n in (45, 450)],
        "`identify_many` among 100,000 against 10,000": [among(n) for n in (10_000, 100_000)],
    }.items():
        small, large = in_turns(calls, 3)
        yield name, f"{large / small:.1f}x the time"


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
    yield "a 4-hour `timeline`", time_and_memory(f"fastspk.load({str(model)!r}).timeline({str(path)!r})")
    files = [file for name in ALL_1200 for file in speech.absolute().glob(f"{name}/enroll/*/*")]
    for label, suffixes in {
        "`all1200`": [""],
        "ten times its audio": [""] * 10,
        "ten times its audio and speakers": range(10),
    }.items():
        rows = [f"{file},{file.parent.name}{suffix}" for suffix in suffixes for file in files]
        (manifest := folder / "voices.csv").write_text(
            "id,path,speaker\n" + "".join(f"{i},{row}\n" for i, row in enumerate(rows))
        )
        yield f"`fit` of {label} from disk", time_and_memory(f"fastspk.Recognizer().fit({str(manifest)!r})")


def main():
    warnings.simplefilter("ignore", fastspk.EnrollmentWarning)
    options = parser(__doc__)
    options.add_argument(
        "--memory", action="store_true", help="run the largest jobs instead, and measure their memory"
    )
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
                *singles(recognizer, clips),
                *threads(
                    read(arguments.speech, "enroll", "learners"),
                    read(arguments.speech, "test", "learners")[0],
                ),
                *tenfold(recognizer, clips),
            ]
        print_table(["what", "cost"], rows)


if __name__ == "__main__":
    main()
