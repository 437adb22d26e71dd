"""A first run that needs no data."""

import numpy as np

import fastspk
from fastspk.audio.reading import RATE
from fastspk.audio.synthetic import CAST
from fastspk.cli.flags import Arguments, Commands, command
from fastspk.cli.output import report
from fastspk.common.text import speaker_text


def demo(arguments: Arguments) -> None:
    """Synthesise a few voices, enrol all but one, and name new clips."""
    rng = np.random.default_rng(0)
    enrolled = list(CAST)[:-1]
    recognizer = fastspk.Recognizer().fit([(CAST[name].speak(15, rng), RATE) for name in enrolled], enrolled)
    matches = {name: recognizer.identify((voice.speak(4, rng), RATE)) for name, voice in CAST.items()}

    lines = [
        "These voices are synthetic: they show that fastspk runs, not how accurate it is.",
        f"Enrolled from 15 s each: {', '.join(enrolled)}. New clips of 4 s:",
        *(f"  {name:8} -> {speaker_text(m.speaker):10} score {m.score:5.1f}" for name, m in matches.items()),
        f"SIMD level: {fastspk.kernels.simd_level()}",
    ]
    clips = [{"voice": name, "speaker": m.speaker, "score": m.score} for name, m in matches.items()]
    report(arguments.json, {"synthetic": True, "enrolled": enrolled, "clips": clips}, lines)


def add_commands(commands: Commands) -> None:
    command(commands, "demo", demo, "--json")
