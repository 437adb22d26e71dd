"""Lists of clips, from a folder, a Kaldi data directory or a manifest."""

import os
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from fastspk.formats.kaldi import read_data_directory
from fastspk.formats.lines import file_error
from fastspk.formats.manifest import read_manifest
from fastspk.formats.utterance import Utterance, normal_name

__all__ = ["Utterance", "is_clip_list", "normal_name", "read_clips", "read_corpus"]

_LOSSLESS = ".aif .aifc .aiff .au .caf .flac .nist .rf64 .shn .sph .w64 .wav .wave .wv"
_LOSSY = ".aac .ac3 .amr .m4a .m4b .mka .mp2 .mp3 .oga .ogg .opus .wma"
_VIDEO = ".3g2 .3gp .3gpp .asf .avi .flv .m4v .mkv .mov .mp4 .mpg .webm .wmv"
_AUDIO_SUFFIXES = tuple(f"{_LOSSLESS} {_LOSSY} {_VIDEO}".split())
_MANIFEST_SUFFIXES = (".csv", ".tsv", ".txt")
_SYSTEM_FOLDERS = ("__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information", "lost+found")
_EXAMPLES_SHOWN = 10


def read_corpus(path: str | os.PathLike[str], *, allow_commands: bool = False) -> list[Utterance]:
    """The clips of a voices folder, a Kaldi data directory or a manifest, each with its speaker.

    No audio is read. `allow_commands` permits the shell commands in a wav.scp.
    """
    return _read(path, True, allow_commands)


def read_clips(path: str | os.PathLike[str], *, allow_commands: bool = False) -> list[Utterance]:
    """As `read_corpus`, but speakers may be None, so a flat folder or a single audio file will do."""
    return _read(path, False, allow_commands)


def is_clip_list(location: str | os.PathLike[str]) -> bool:
    """Whether a path is a folder, a manifest or a wav.scp, and not a single file of another kind."""
    return Path(location).is_dir() or Path(location).suffix.lower() in (".scp", *_MANIFEST_SUFFIXES)


def _read(location: str | os.PathLike[str], labelled: bool, allow_commands: bool) -> list[Utterance]:
    os.stat(location)  # noqa: PTH116 (Path would take "" for the working directory)
    path = Path(location)
    scp = path / "wav.scp" if path.is_dir() else path
    if scp.suffix == ".scp" and scp.exists():
        utterances = read_data_directory(scp, labelled=labelled, allow_commands=allow_commands)
    elif path.is_dir():
        utterances = _read_folder(path, labelled)
    elif path.suffix.lower() in _MANIFEST_SUFFIXES or (labelled and not _is_audio_file(path)):
        utterances = read_manifest(path, labelled=labelled)
    elif labelled:
        raise file_error(path, "one audio file names no speaker; give a folder of speakers or a manifest")
    else:
        utterances = [Utterance(os.fspath(location), None, path)]
    if not utterances:
        raise file_error(path, "no audio found")
    return utterances


def _read_folder(folder: Path, labelled: bool) -> list[Utterance]:
    utterances = []
    for file in _audio_files(folder):
        relative = file.relative_to(folder)
        speaker = normal_name(relative.parts[0]) if len(relative.parts) > 1 else None
        utterances.append(Utterance(relative.as_posix(), speaker, file))
    if labelled:
        if loose := [utterance.id for utterance in utterances if utterance.speaker is None]:
            raise file_error(folder, f"audio must be in a folder named after its speaker: {_some(loose)}")
        heard = {utterance.speaker for utterance in utterances}
        names = [entry.name for entry in _entries(folder) if entry.is_dir()]
        if silent := [name for name in names if normal_name(name) not in heard]:
            raise file_error(folder, f"no audio in the folder of: {_some(silent)}")
    return utterances


def _entries(folder: Path) -> list[Path]:
    """What a folder holds, less hidden and system files, in the same order on every file system."""
    entries = [e for e in folder.iterdir() if not e.name.startswith(".") and e.name not in _SYSTEM_FOLDERS]
    return sorted(entries, key=lambda entry: (unicodedata.normalize("NFC", entry.name), entry.name))


def _audio_files(folder: Path, ancestors: tuple[Path, ...] = ()) -> Iterator[Path]:
    if (real := folder.resolve()) in ancestors:  # a symbolic link that loops
        return
    for entry in _entries(folder):
        if entry.is_dir():
            yield from _audio_files(entry, (*ancestors, real))
        elif _is_audio_file(entry):
            yield entry
        elif not ancestors and not entry.exists():
            raise file_error(entry, "the link leads nowhere")


def _is_audio_file(path: Path) -> bool:
    return path.suffix.lower() in _AUDIO_SUFFIXES


def _some(names: list[str]) -> str:
    rest = len(names) - _EXAMPLES_SHOWN
    return ", ".join(names[:_EXAMPLES_SHOWN]) + (f" and {rest} more" if rest > 0 else "")
