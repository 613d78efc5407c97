"""A report as one HTML file, with its plots inside it."""

import base64
import io
from collections.abc import Iterable, Sequence
from html import escape

from matplotlib.axes import Axes
from matplotlib.figure import Figure

MEASURED, FITTED, OTHER, GOAL = "#222222", "#0072b2", "#e69f00", "#aaaaaa"
_STYLE = """
body {font: 15px/1.45 system-ui, sans-serif; max-width: 68rem; margin: 2rem auto; padding: 0 1rem}
table {border-collapse: collapse; font-variant-numeric: tabular-nums}
div {overflow-x: auto} img {max-width: 100%} li, p {overflow-wrap: anywhere}
th, td {padding: .15rem .7rem; border-bottom: 1px solid #ddd; text-align: right}
.verdict {font-size: 1.2rem; padding: .6rem 1rem; background: #eef4f8}
th:first-child, td:first-child {text-align: left}
"""


class Report:
    """Every argument is text, never markup."""

    def __init__(self, title: str) -> None:
        self._title, self._parts = escape(title), [f"<h1>{escape(title)}</h1>"]

    def verdict(self, text: str) -> None:
        self._parts.append(f'<p class="verdict">{escape(text)}</p>')

    def heading(self, text: str) -> None:
        self._parts.append(f"<h2>{escape(text)}</h2>")

    def paragraph(self, text: str) -> None:
        self._parts.append(f"<p>{escape(text)}</p>")

    def listing(self, text: str) -> None:
        self._parts.append(f"<pre>{escape(text)}</pre>")

    def points(self, heading: str, texts: Sequence[str]) -> None:
        if texts:
            self.heading(heading)
            self._parts.append(f"<ul>{_each('li', texts)}</ul>")

    def table(self, rows: Sequence[Sequence[str]]) -> None:
        """The first row holds the headings."""
        body = "".join(f"<tr>{_each('td', row)}</tr>" for row in rows[1:])
        self._parts.append(f"<div><table><tr>{_each('th', rows[0])}</tr>{body}</table></div>")

    def plot(self, figure: Figure, description: str) -> None:
        picture = io.BytesIO()
        figure.savefig(picture, format="png", dpi=100)
        data = base64.b64encode(picture.getvalue()).decode()
        self._parts.append(f'<img alt="{escape(description)}" src="data:image/png;base64,{data}">')

    def html(self) -> str:
        head = '<meta charset="utf-8"><meta name="viewport" content="width=device-width">'
        head += f"<title>{self._title}</title><style>{_STYLE}</style>"
        return f'<!doctype html><html lang="en">{head}' + "\n".join(self._parts) + "</html>\n"


def panels(
    titles: Sequence[str], columns: int, x_label: str, y_label: str
) -> tuple[Figure, list[Axes]]:
    columns = min(columns, len(titles))
    rows = -(-len(titles) // columns)
    height = 2.3 * rows + 0.9
    figure = Figure(figsize=(11, height))
    figure.subplots_adjust(0.07, 0.65 / height, 0.99, 1 - 0.7 / height, wspace=0.22, hspace=0.42)
    axes = [figure.add_subplot(rows, columns, place + 1) for place in range(len(titles))]
    for each, title in zip(axes, titles, strict=True):
        each.set_title(title, fontsize=9, parse_math=False)
        each.tick_params(labelsize=8)
        each.spines[["top", "right"]].set_visible(False)
    figure.supxlabel(x_label, fontsize=10)
    figure.supylabel(y_label, fontsize=10, x=0.005)
    return figure, axes


def add_legend(figure: Figure) -> None:
    entries = (axes.get_legend_handles_labels() for axes in figure.axes)
    handles, labels = max(entries, key=lambda each: len(each[1]))
    legend = figure.legend(handles, labels, loc="upper center", ncols=4, frameon=False)
    for text in legend.get_texts():
        text.set_parse_math(False)


def _each(tag: str, texts: Iterable[str]) -> str:
    return "".join(f"<{tag}>{escape(text)}</{tag}>" for text in texts)
