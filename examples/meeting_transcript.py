"""Put names to a transcript: python meeting_transcript.py MODEL AUDIO WORDS

WORDS is a speech recogniser's output as JSON: [{"start": 0.4, "end": 0.7, "word": "hello"}, ...]
"""

import json
import sys
from itertools import groupby
from pathlib import Path

import fastspk

model, audio, words = sys.argv[1:]
turns = fastspk.load(model).timeline(audio)


def speaker_of(word):
    """The speaker of the turn that overlaps the word most, or else is nearest."""
    turn = max(turns, key=lambda t: min(t.end, word["end"]) - max(t.start, word["start"]), default=None)
    return turn.speaker if turn and turn.speaker else "(stranger)"


for speaker, run in groupby(json.loads(Path(words).read_text("utf-8")), key=speaker_of):
    print(f"{speaker}: {' '.join(word['word'] for word in run)}")
