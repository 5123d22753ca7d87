"""One self-contained HTML page of text, figures and tables."""

import base64
import io
from collections.abc import Callable, Iterable, Sequence
from html import escape
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .. import _native
from .writing import replacing

STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #1c1c1c; max-width: 66rem; margin: 2rem auto;
       padding: 0 1rem; }
h2 { margin-top: 2.5rem; border-bottom: 1px solid #ddd; }
p { max-width: 48rem; }
.figures { display: grid; grid-template-columns: repeat(auto-fill, minmax(22rem, 1fr)); gap: 1rem; }
figure { margin: 0; } img { width: 100%; }
figcaption, footer { color: #555; font-size: .875rem; } footer { margin-top: 3rem; }
.table { overflow-x: auto; margin-top: 1rem; }
table { border-collapse: collapse; font-size: .875rem; font-variant-numeric: tabular-nums; }
th, td { padding: .25rem .75rem; border-bottom: 1px solid #ddd; text-align: right; }
"""


class Plot(NamedTuple):
    caption: str
    draw: Callable[[Axes], object]


class Section(NamedTuple):
    heading: str
    text: str
    plots: Sequence[Plot] = ()
    table: pd.DataFrame | None = None


def write_page(title: str, sections: Iterable[Section], path: Path) -> None:
    """Write a page that needs no other file. All text is escaped."""
    page = (
        f'<!doctype html>\n<html lang="en"><head><meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{escape(title)}</title><style>{STYLE}</style></head>\n"
        f"<body><h1>{escape(title)}</h1>\n{''.join(map(_section, sections))}"
        f"<footer>Made with gazecurves {_native.version}</footer></body></html>\n"
    )
    with replacing(path) as temporary:
        temporary.write_text(page, encoding="utf-8")


def _section(section: Section) -> str:
    html = f"<h2>{escape(section.heading)}</h2>\n<p>{escape(section.text)}</p>\n"
    html += f'<div class="figures">{"".join(map(_figure, section.plots))}</div>\n'
    if section.table is not None:
        table = section.table.to_html(index=False, border=0, float_format=_four_digits)
        html += f'<div class="table">{table}</div>\n'
    return html


def _four_digits(value: float) -> str:
    return f"{float(f'{value:.4g}'):g}"


def _figure(plot: Plot) -> str:
    # A bare Figure needs no display, and leaves the user's pyplot state alone.
    figure = Figure(figsize=(6.4, 4.2), layout="compressed")
    ax = figure.subplots()
    ax.spines[["top", "right"]].set_visible(False)
    plot.draw(ax)
    png = io.BytesIO()
    figure.savefig(png, format="png", dpi=130)
    source, caption = base64.b64encode(png.getvalue()).decode(), escape(plot.caption)
    return (
        f'<figure><img alt="{caption}" src="data:image/png;base64,{source}">'
        f"<figcaption>{caption}</figcaption></figure>\n"
    )
