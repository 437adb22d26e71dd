"""How the files in this folder were written. It runs only with fastspk 0.1.0, commit cd08223.

The sizes are shrunk so that the files are small. All the voices are synthetic.
"""

import json
import tempfile
import warnings
from pathlib import Path

import numpy as np
import soundfile
import soxr
from fastspk.models import space
from fastspk.synthetic import CAST, Voice

import fastspk
from fastspk.training import branches, network, views

HERE, RATE = Path(__file__).parent, 16000
CLIPS = [HERE / "bass.flac", HERE / "alto-8k.flac"]
network.UNITS, space._RANK = (16, 16, 16), 4
branches._DIMENSIONS, branches._COHORT = {"wide": 10, "narrow": 8}, 210
views._MOST_COMPONENTS, views._BASIS, views._CEPSTRA_BASIS, views._CEPSTRA_KEPT = 3, 12, 12, 0.1
warnings.simplefilter("ignore")
rng = np.random.default_rng(0)


def encoder(samples, sample_rate):
    power = np.abs(np.fft.rfft(samples[: len(samples) // 32 * 32].reshape(-1, 32))) ** 2
    return np.log(power.mean(axis=0) / power.mean() + 1e-9)


with tempfile.TemporaryDirectory() as folder:
    for index in range(40):
        Path(folder, str(index)).mkdir()
        soundfile.write(Path(folder, str(index), "a.wav"), Voice.draw(rng).speak(2, rng), RATE)
    fastspk.train_background(folder, steps=60).save(HERE / "background.fspk")

few = {name: (CAST[name].speak(8, rng), RATE) for name in ("alto", "bass", "tenor")}
crowd = few | {f"voice {index}": (Voice.draw(rng).speak(7, rng), RATE) for index in range(16)}
crowd["Zoë by telephone"] = soxr.resample(CAST["soprano"].speak(8, rng), RATE, 8000), 8000
MODELS = {
    "adapted": (crowd, {"false_accept_rate": 0.02, "random_state": 3}),
    "plain": (few, {"projection": None, "vad": False, "channel": 0}),
    "svm": (crowd, {"classifier": "svm"}),
    "gmm": (few, {"features": ("mfcc", "pitch"), "projection": "pfa", "classifier": "gmm"}),
    "encoder": (few, {"encoder": encoder}),
    "estimators": (few, {"projection": fastspk.PCA(6), "classifier": fastspk.FobosSVM()}),
    **{name: (few, {"projection": name}) for name in ("kpca", "kica", "ksda", "mpca")},
}
expected = {}
for name, (people, options) in MODELS.items():
    recognizer = fastspk.Recognizer(background=HERE / "background.fspk", **options)
    recognizer.fit(list(people.values()), list(people))
    if name == "adapted":
        recognizer.calibrate([(CAST[voice].speak(2, rng), RATE) for voice in [*CAST] * 3], [*CAST] * 3)
    recognizer.save(HERE / f"{name}.fspk")
    expected[name] = {
        "speakers": recognizer.speakers,
        "scores": recognizer.decision_function(CLIPS).astype(float).round(4).tolist(),
        "thresholds": [round(recognizer.identify(clip).threshold, 4) for clip in CLIPS],
        "cosine": round(float(np.dot(*recognizer.embed(CLIPS))), 4),
    }
recognizer = fastspk.Recognizer(background=HERE / "background.fspk").enroll("bass", CLIPS[0])
expected["background"] = {"scores": recognizer.decision_function(CLIPS).astype(float).round(4).tolist()}
(HERE / "expected.json").write_text(json.dumps(expected, ensure_ascii=False) + "\n", "utf-8")
