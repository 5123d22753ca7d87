"""The plot of a statistic against its surrogates."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from . import drawing
from .arrays import Floats

Bins = int | str | Sequence[float]


def plot_against_surrogates(
    observed: float, surrogates: Floats, p_value: float, label: str, bins: Bins, ax: Axes | None
) -> Axes:
    ax = drawing.axes_or_new(ax)
    null, seen = drawing.colors(2)
    # The bins reach to the observed value, so that surrogates that are all alike still show.
    low, high = min(observed, surrogates.min()), max(observed, surrogates.max())
    ax.hist(surrogates, bins=bins, range=(low, high), color=null, edgecolor="white", linewidth=0.3)
    ax.axvline(observed, color=seen, linewidth=2)
    drawing.legend(ax, [("surrogates", null), ("observed", seen)], linewidth=4)
    ax.set(xlabel=label, ylabel="surrogates", title=f"p = {p_value:.3g}")
    ax.yaxis.set_major_locator(MaxNLocator(integer=True))
    return ax
