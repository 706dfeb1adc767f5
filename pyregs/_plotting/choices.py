"""Variable selection: the columns of each subset, and selection frequencies over resamples."""

from collections.abc import Sequence

import numpy as np
lazy from matplotlib.colors import ListedColormap

from pyregs._plotting.canvas import PLAIN_TEXT, Axes, get_style
from pyregs._plotting.colors import BLUE

_MAX_SCORE_LABELS = 30
_GRAY_RAMP = tuple(f"gray{percent}" for percent in range(0, 80, 2))


def draw_subsets(ax: Axes, which: np.ndarray, names: Sequence[str], scores: Sequence[str]) -> None:
    """Draw the boolean matrix `which`, with its first row on top and in the first color."""
    colormap = ListedColormap(get_style(ax, col=_GRAY_RAMP)["col"])
    ranks = np.where(which, np.linspace(0, 1, len(which))[:, None], np.nan)
    ax.imshow(ranks, cmap=colormap, vmin=0, vmax=1, aspect="auto", interpolation="nearest")
    ax.set_xticks(range(len(names)), names, rotation=90, fontsize="small", **PLAIN_TEXT)
    stride = 1 + len(scores) // _MAX_SCORE_LABELS
    ax.set_yticks(range(0, len(scores), stride), scores[::stride], fontsize="small")


def draw_frequencies(ax: Axes, frequencies: np.ndarray, names: Sequence[str]) -> None:
    """Draw a horizontal bar for each relative frequency, with the first on top."""
    ax.barh(range(len(names)), frequencies, color=get_style(ax, col=BLUE)["col"])
    ax.set_yticks(range(len(names)), names, **PLAIN_TEXT)
    ax.set_xlim(0, 1)
    ax.invert_yaxis()
