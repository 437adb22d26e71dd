"""Print the timeline table of docs/accuracy.md, from conversations spliced out of test clips."""

import warnings

import numpy as np
from speech_sets import of_speakers, parser, print_table, read

import fastspk

RATE, TURNS, COLLAR, CHUNK = 16000, 14, 0.25, 1600
# Asking for `current` takes most of the time, so only every so-manyth conversation is followed live.
FOLLOWED = 7


def conversation(test, speakers, rng):
    """Samples, and turns of 2 to 8 s as (start, end, speaker). Half follow the one before with no pause."""
    parts, turns, speaker = [], [], None
    for _ in range(TURNS):
        speaker = rng.choice([other for other in speakers if other != speaker])
        clips = of_speakers(test, [speaker])[0]
        first = rng.integers(len(clips))
        said = np.concatenate([clips[(first + i) % len(clips)][0] for i in range(3)])[
            : int(rng.uniform(2, 8) * RATE)
        ]
        parts += [np.zeros(int(rng.integers(2) * rng.uniform(0.2, 1.5) * RATE), np.float32), said]
        end = sum(map(len, parts)) / RATE
        turns.append((end - len(said) / RATE, end, speaker))
    return np.concatenate(parts), turns


def follow(recognizer, samples):
    """A stream's turns, and who it took to be speaking after each chunk."""
    stream, turns, guesses = recognizer.stream(RATE), [], []
    for start in range(0, len(samples), CHUNK):
        turns += stream.feed(samples[start : start + CHUNK])
        guesses.append(stream.current and stream.current.speaker)
    return turns + stream.finish(), guesses


def labels(turns, times, collar=0.0):
    """The name at each time: "?" for a stranger, and "" outside the turns."""
    result = np.full(len(times), "", object)
    for start, end, speaker, *_ in turns:
        result[(times >= start + collar) & (times < end - collar)] = speaker or "?"
    return result


def measure(enrolment, test, conversations, seed=0):
    """Percent of turn time missed and wrongly named, and the median seconds until `current` is right."""
    rng, missed, wrong, delays = np.random.default_rng(seed), [], [], []
    for index in range(conversations):
        stranger, *known = rng.choice(np.unique(test[1]), 3 + index % 5, replace=False)
        recognizer = fastspk.Recognizer().fit(*of_speakers(enrolment, known))
        samples, truth = conversation(test, [stranger, *known], rng)
        truth = [(start, end, None if name == stranger else name) for start, end, name in truth]
        is_followed = index % FOLLOWED == 0
        turns, guesses = (
            follow(recognizer, samples) if is_followed else (recognizer.timeline((samples, RATE)), [])
        )

        times = np.arange(0, len(samples) / RATE, 0.01)
        expected, said = labels(truth, times, COLLAR), labels(turns, times)
        missed += list(said[expected != ""] == "")
        wrong += list(((said != expected) & (said != ""))[expected != ""])
        moments = np.arange(1, len(guesses) + 1) * CHUNK / RATE
        for start, end, name in truth:
            if name and is_followed:
                right = moments[(moments > start) & (moments <= end) & (np.array(guesses, object) == name)]
                delays.append(right[0] - start if len(right) else np.inf)
    return 100 * np.mean(missed), 100 * np.mean(wrong), np.median(delays)


def main():
    warnings.simplefilter("ignore", fastspk.EnrollmentWarning)
    speech = parser(__doc__).parse_args().speech
    figures = {
        n: measure(read(speech, "enroll", n), read(speech, "test", n), 100) for n in ("sessions", "learners")
    }
    print_table(
        ["clips from", "missed (%)", "wrongly named (%)", "delay of `current` (s)"],
        ([f"`{name}`", *(f"{value:.1f}" for value in values)] for name, values in figures.items()),
    )


if __name__ == "__main__":
    main()
