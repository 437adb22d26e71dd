"""Each voice's cleanest clips, in folders that `fit` reads."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from fastspk.audio.reading import RATE, Segment, read_audio
from fastspk.common.forks import loading
from fastspk.common.text import file_name

_STRANGER = re.compile(r"Speaker \d+")
# A shorter clip is written only if its voice has no other.
_LEAST_SECONDS = 1.5
_MOST_CLIPS = 6


def check_samples_folder(folder: Path) -> None:
    """Another recording's Speaker 1 is another person, so their clips must never meet."""
    if not folder.exists():
        folder.absolute().parent.stat()
    elif unnamed := sorted(entry.name for entry in folder.iterdir() if _STRANGER.fullmatch(entry.name)):
        raise ValueError(
            f"{folder} has a {unnamed[0]!r} already; rename or delete it, or choose another folder"
        )


def write_samples(folder: Path, recording: str, samples: Mapping[str, Sequence[Segment]]) -> None:
    """As WAV files named by the recording and their time in it. One that exists is left as it is."""
    with loading:
        import soundfile

    for speaker, (best, *others) in samples.items():
        own = folder / file_name(speaker)
        own.mkdir(parents=True, exist_ok=True)
        ample = [clip for clip in others if clip.end and clip.end - clip.start >= _LEAST_SECONDS]
        for clip in [best, *ample][:_MOST_CLIPS]:
            path = own / f"{file_name(recording)}-{clip.start:08.2f}.wav"
            if not path.exists():
                soundfile.write(path, read_audio(clip).clip(-1, 1), RATE)
