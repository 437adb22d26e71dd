"""Print the accuracy tables of docs/frontend.md: python bench/frontend_accuracy.py SPEECH_FOLDER"""

import argparse
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import parselmouth
import soundfile
import webrtcvad
from scipy import ndimage

from fastspk import vad
from fastspk.common.types import Floats, Mask
from fastspk.frontend.pitch import pitch
from fastspk.frontend.spectrum import HOP, RATE
from fastspk.frontend.vad import speech_trace

SETS = ("short", "learners", "sessions", "crowd")
NOISES = ("white", "cafe", "street", "train")
SNRS_DB = (30, 20, 10, 0)
FILLS = (0.2, 0.4, 0.6, 0.75, 0.9)
# A frame of the clean signal is speech within this range of its loud frames, or in a gap under 0.1 s.
LABEL_RANGE_DB, LABEL_GAP = 30, 10
# The clips carry no age or sex, so they are grouped by Praat's median pitch (Hz).
VOICES = {"under 160 Hz (men)": 160, "160 to 250 Hz (women)": 250, "over 250 Hz (children)": np.inf}
GROSS_ERROR = 0.2


def clips(folder: Path, count: int) -> list[Floats]:
    """One clip each from `count` speakers, spread evenly over the folder."""
    speakers = sorted(folder.iterdir())
    chosen = [speakers[i] for i in np.linspace(0, len(speakers) - 1, min(count, len(speakers)), dtype=int)]
    return [soundfile.read(min(s.iterdir()), 8 * RATE, dtype="float32")[0] for s in chosen]


def label(samples: Floats) -> Mask:
    """Whether each 10 ms of a clean clip is speech."""
    power = samples[: len(samples) // HOP * HOP].reshape(-1, HOP).var(axis=1)
    power = ndimage.uniform_filter1d(power, 3)
    loud = power > np.quantile(power, 0.95) * 10 ** (-LABEL_RANGE_DB / 10)
    return loud | ndimage.binary_closing(loud, np.ones(LABEL_GAP))


def with_pauses(samples: Floats, fill: float, rng: np.random.Generator) -> tuple[Floats, Mask]:
    """The clip's speech and its labels, with silence around it and at its quietest inner point."""
    truth = label(samples)
    first, last = np.flatnonzero(truth)[[0, -1]]
    frames, truth = samples[first * HOP : (last + 1) * HOP].reshape(-1, HOP), truth[first : last + 1]
    third = len(truth) // 3
    cut = third + frames[third : 2 * third].var(axis=1).argmin()
    pauses = rng.multinomial(max(truth.sum() / fill - len(truth), 0), rng.dirichlet([2, 2, 2]))
    places = np.repeat([0, cut, len(truth)], pauses)
    return np.insert(frames, places, 0, axis=0).ravel(), np.insert(truth, places, False)


def conditions(speech: Path, count: int) -> Iterator[tuple[str, list[tuple[Floats, Mask]]]]:
    """Each condition's name and its labelled clips. The SNR is that of the speech frames."""
    rng = np.random.default_rng(0)
    sources = [clip for name in SETS for clip in clips(speech / name / "test", count)]
    clean = [with_pauses(clip, FILLS[i % len(FILLS)], rng) for i, clip in enumerate(sources)]
    yield "clean", clean
    for name in NOISES:
        if name == "white":
            recording = rng.standard_normal(60 * RATE, np.float32)
        else:
            recording = soundfile.read(speech / "noise" / f"{name}.flac", dtype="float32")[0]
        for snr in SNRS_DB:
            noisy = []
            for samples, truth in clean:
                noise = np.resize(np.roll(recording, rng.integers(len(recording))), len(samples))
                gain = samples.reshape(-1, HOP)[truth].std() / noise.std() * 10 ** (-snr / 20)
                noisy.append((samples + gain * noise, truth))
            yield f"{name} {snr} dB", noisy


def webrtc(samples: Floats, mode: int) -> Mask:
    detector = webrtcvad.Vad(mode)
    pcm = (samples / np.abs(samples).max() * 16384).astype("<i2").reshape(-1, HOP)
    return np.array([detector.is_speech(frame.tobytes(), RATE) for frame in pcm])


def ours(samples: Floats, method: str) -> Mask:
    middles = (np.arange(len(samples) // HOP) + 0.5) * HOP / RATE
    return np.searchsorted(np.ravel(vad((samples, RATE), method=method)), middles) % 2 == 1


def first_stage(samples: Floats) -> Mask:
    # A frame's middle lies in the second of the 10 ms that it covers.
    speech = speech_trace(samples).speech
    return np.pad(speech, (1, len(samples) // HOP - len(speech) - 1), "edge")


def print_header(*names: str) -> None:
    print("\n| " + " | ".join(names) + " |\n|---|" + "--:|" * (len(names) - 1))


def print_row(name: str, *cells: str) -> None:
    print("| " + " | ".join([name, *cells]) + " |", flush=True)


def vad_table(speech: Path, count: int) -> None:
    detectors = [partial(ours, method="tracking"), partial(ours, method="paper")]
    detectors += [partial(webrtc, mode=mode) for mode in range(4)]
    print_header(
        "frames wrong",
        "fastspk",
        "the paper's form",
        "WebRTC, best mode",
        "speech missed",
        "without the check",
    )
    for name, labelled in conditions(speech, count):
        errors = [np.mean([np.mean(detect(x) != truth) for x, truth in labelled]) for detect in detectors]
        missed = [
            np.mean([np.mean(~detect(x)[truth]) for x, truth in labelled])
            for detect in (detectors[0], first_stage)
        ]
        print_row(name, *(f"{error:.1%}" for error in (*errors[:2], min(errors[2:]), *missed)))
    sounds = [soundfile.read(file, dtype="float32")[0] for file in (speech / "nonspeech").glob("*.opus")]
    heard = [np.concatenate(list(map(detect, sounds))).mean() for detect in (detectors[0], first_stage)]
    print(f"\nother sounds taken for speech: {heard[0]:.1%}, and {heard[1]:.1%} without the check")


def pitch_tracks(samples: Floats) -> Floats:
    """Our pitch and Praat's, at its default settings, as (2, frames) Hz with NaN where unvoiced."""
    track = pitch((samples, RATE))
    praat = parselmouth.Sound(samples.astype(float), RATE).to_pitch_ac(time_step=HOP / RATE)
    nearest = np.rint((track.times - praat.x1) / praat.dx).astype(int).clip(0, praat.nx - 1)
    theirs = praat.selected_array["frequency"][nearest]
    return np.array([track.f0, np.where(theirs > 0, theirs, np.nan)])


def pitch_table(speech: Path, count: int) -> None:
    groups: dict[str, list[Floats]] = {name: [] for name in VOICES}
    for name in SETS:
        for samples in clips(speech / name / "test", count):
            tracks = pitch_tracks(samples)
            groups[next(n for n, top in VOICES.items() if np.nanmedian(tracks[1]) < top)].append(tracks)
    print_header(
        "median pitch", "clips", "gross errors", "median error", "voiced found", "others called voiced"
    )
    for name, group in groups.items():
        f0, praat = np.hstack(group)
        voiced, expected = np.isfinite(f0), np.isfinite(praat)
        errors = np.abs(f0 / praat - 1)[voiced & expected]
        shares = (
            np.mean(errors > GROSS_ERROR),
            np.median(errors),
            voiced[expected].mean(),
            voiced[~expected].mean(),
        )
        print_row(name, str(len(group)), *(f"{share:.1%}" for share in shares))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("speech", type=Path, help="holds <set>/test/<speaker>/ and noise/, all at 16 kHz")
    parser.add_argument("--clips", type=int, default=15, help="from each set; ten times as many for pitch")
    arguments = parser.parse_args()
    vad_table(arguments.speech, arguments.clips)
    pitch_table(arguments.speech, 10 * arguments.clips)


if __name__ == "__main__":
    main()
