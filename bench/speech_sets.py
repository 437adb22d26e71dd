"""The real speech that the accuracy scripts read: <folder>/<set>/{enroll,test}/<speaker>/*."""

import argparse
from functools import cache
from pathlib import Path

import numpy as np
import soundfile

ALL_1200 = ("short", "learners", "sessions", "crowd")


def parser(description):
    result = argparse.ArgumentParser(description=description)
    result.add_argument("speech", type=Path, help="the folder of sets")
    return result


@cache
def read(speech, part, *sets):
    """The decoded clips of some sets' "enroll" or "test" part, and an array of their speakers."""
    files = [file for name in sets for file in sorted(speech.glob(f"{name}/{part}/*/*"))]
    return [soundfile.read(file, dtype="float32") for file in files], np.array([f.parent.name for f in files])


def of_speakers(labelled, speakers):
    clips, names = labelled
    chosen = np.isin(names, speakers)
    return [clip for clip, keep in zip(clips, chosen, strict=True) if keep], names[chosen]


def print_table(header, rows):
    print(f"| {' | '.join(header)} |\n|---|{'--:|' * (len(header) - 1)}")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)
    print()
