"""What all the pictures share."""

from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fastspk.common.text import printable


def plain_text(name: str) -> str:
    """A user's text, which matplotlib must not read as mathematics."""
    return printable(name).replace("$", r"\$")


def new_figure(
    rows: int = 1, columns: int = 1, size: tuple[float, float] = (6.5, 4.5), **options: Any
) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=size, layout="constrained")
    return figure, list(figure.subplots(rows, columns, squeeze=False, **options).flat)


def add_legend(axes: Axes, handles: Sequence[Any], names: Sequence[str]) -> None:
    # Given apart from the handles, a name that starts with an underscore is not dropped.
    axes.legend(handles, [plain_text(name) for name in names], fontsize="small")
