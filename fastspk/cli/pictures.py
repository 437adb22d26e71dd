"""The command that draws pictures."""

from fastspk.audio.reading import Audio
from fastspk.cli import flags
from fastspk.cli.flags import Arguments, Commands, command
from fastspk.cli.measure import add_protocol, measured
from fastspk.formats.corpus import normal_name


def _speakers(arguments: Arguments) -> dict[str, list[Audio]]:
    clips, names = flags.labelled(arguments.voices, arguments)
    chosen = [normal_name(name) for name in arguments.speakers or sorted(set(names))[:2]]
    if unknown := sorted(set(chosen) - set(names)):
        raise ValueError(f"{arguments.voices} has no speaker named {unknown[0]!r}")
    return {
        name: [clip for clip, owner in zip(clips, names, strict=True) if owner == name] for name in chosen
    }


def plot(arguments: Arguments) -> None:
    """Draw a picture."""
    from fastspk.evaluation import plots

    flags.refuse_existing(arguments.output, arguments)
    pictures = {
        "det": lambda: plots.det(
            {f"{r.condition}, {len(r.speakers)} speakers": r for r in measured(arguments)}
        ),
        "snr": lambda: plots.accuracy_by_snr({"": measured(arguments)}),
        "population": lambda: plots.accuracy_by_population({"": measured(arguments)}),
        "scatter": lambda: plots.scatter(_speakers(arguments)),
        "curves": lambda: plots.variable_curves(_speakers(arguments)),
        "scree": lambda: plots.scree(_speakers(arguments)),
        "vad": lambda: plots.vad(arguments.clip, channel=arguments.channel),
        "pitch": lambda: plots.pitch(arguments.clip, channel=arguments.channel),
    }
    pictures[arguments.picture]().savefig(arguments.output)


def add_commands(commands: Commands) -> None:
    pictures = command(commands, "plot", plot).add_subparsers(
        dest="picture", metavar="PICTURE", required=True
    )
    for name, meaning in {
        "det": "detection error trade-off curves",
        "snr": "accuracy against the signal-to-noise ratio",
        "population": "accuracy against the number of speakers",
        "scatter": "two speakers' frames under each projection",
        "curves": "variable curves over the KPCA plane",
        "scree": "the eigenvalues of principal factor analysis",
        "vad": "a clip's waveform, entropy and threshold",
        "pitch": "a clip's pitch and pulses",
    }.items():
        parser = pictures.add_parser(name, help=meaning, description=meaning)
        parser.add_argument(
            "-o", "--output", required=True, metavar="IMAGE", help="a .png, .svg or .pdf file"
        )
        flags.add_flags(parser, "--force")
        if name in ("det", "snr", "population"):
            add_protocol(parser, [30, 20, 10, 0] if name == "snr" else [None])
        elif name in ("vad", "pitch"):
            flags.add_flags(parser, "--channel")
            parser.add_argument("clip", metavar="CLIP")
        else:
            flags.add_flags(parser, "--allow-commands")
            parser.add_argument("voices", metavar="VOICES", help=flags.SPEAKERS_HELP)
            parser.add_argument("--speakers", nargs="+", metavar="NAME", help="by default the first two")
