"""Print the table of hard cases in docs/diarization.md, from conversations spliced out of test clips."""

import warnings

import numpy as np
import soundfile
import soxr
from speech_sets import of_speakers, parser, print_table, read

import fastspk

RATE, ROUNDS = 16000, 30


def speech_of(labelled, speaker):
    """All of a person's clips at one level, without their pauses."""
    clips = [soxr.resample(*clip, RATE) for clip in of_speakers(labelled, [speaker])[0]]
    parts = [
        clip[int(start * RATE) : int(end * RATE)]
        for clip in clips
        for start, end in fastspk.vad((clip, RATE))
    ]
    return np.concatenate(parts) * (0.05 / np.concatenate(parts).std())


def spliced(voices, plan):
    """Samples, and the (middle, speaker) of each turn of a plan of (speaker, seconds)."""
    used, parts, middles = dict.fromkeys(voices, 0), [], []
    for speaker, seconds in plan:
        size = int(seconds * RATE)
        middles.append(((sum(map(len, parts)) + size / 2) / RATE, speaker))
        parts += [voices[speaker].take(used[speaker] + np.arange(size), mode="wrap"), np.zeros(RATE // 5)]
        used[speaker] += size
    return (np.concatenate(parts), RATE), middles


def right(turns, middles):
    return [any(t.start <= time < t.end and t.speaker == speaker for t in turns) for time, speaker in middles]


def hard_cases(speech, method):
    """In %: short turns and remarks named rightly, monologues split by noise, and strangers' time named."""
    rng = np.random.default_rng(0)
    enrolment, test = (read(speech, part, "sessions") for part in ("enroll", "test"))
    street = soxr.resample(*soundfile.read(speech / "noise/street.flac"), RATE)
    short, remarks, split = [], [], []
    for _ in range(ROUNDS):
        pair = rng.choice(np.unique(test[1]), 2, replace=False).tolist()
        turns_of = getattr(fastspk.Recognizer().fit(*of_speakers(enrolment, pair)), method)
        voices = {name: speech_of(test, name) for name in pair}
        audio, middles = spliced(voices, [(pair[turn % 2], rng.uniform(0.8, 1.5)) for turn in range(20)])
        short += right(turns_of(audio), middles)
        audio, middles = spliced(voices, [(pair[1], 6), *[(pair[0], 5), (pair[1], 0.6)] * 3, (pair[0], 5)])
        remarks += right(turns_of(audio), middles[2::2])
        (samples, _), _ = spliced(voices, [(pair[0], 20)])
        burst = street[rng.integers(len(street) - 4 * RATE) :][: 4 * RATE]
        samples[8 * RATE : 12 * RATE] += burst * (0.03 / burst.std())
        split.append(len({turn.speaker for turn in turns_of((samples, RATE))}) > 1)

    enrolment, test = (read(speech, part, "calls") for part in ("enroll", "test"))
    named = spoken = 0
    for known in rng.permutation(np.unique(enrolment[1])).reshape(-1, 5):
        turns_of = getattr(fastspk.Recognizer().fit(*of_speakers(enrolment, known)), method)
        for turn in (
            turn for clip, name in zip(*test, strict=True) if name not in known for turn in turns_of(clip)
        ):
            spoken += turn.end - turn.start
            named += (turn.end - turn.start) * (turn.speaker in known)
    return 100 * np.array([np.mean(short), np.mean(remarks), np.mean(split), named / spoken])


def main():
    warnings.simplefilter("ignore", fastspk.EnrollmentWarning)
    speech = parser(__doc__).parse_args().speech
    print_table(
        ["call", "turns of 0.8 to 1.5 s", "0.6 s remarks", "monologues split", "strangers' time named"],
        (
            [f"`{way}`", *(f"{value:.1f}" for value in hard_cases(speech, way))]
            for way in ("diarize", "timeline")
        ),
    )


if __name__ == "__main__":
    main()
