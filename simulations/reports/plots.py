"""Points with their intervals: a row for each where there is one series, or else panels of series side by side."""

import io
import textwrap

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from simulations.reports.findings import Plot, Point
from simulations.research.scores import Comparison

_COLOURS = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#444444"
_MARKERS = "osD^vPX"
_LEVEL, _WIDTH = "#666666", 9.5
_LETTERS = 90
"""About as many fit along the foot of a plot."""


def draw(plot: Plot, kind: str = "svg") -> bytes | None:
    """None if nothing was measured."""
    points = [point for point in plot.points if point.y is not None]
    if not points:
        return None
    with mpl.rc_context({"text.parse_math": False, "svg.hashsalt": "highstreet", "font.size": 10}):
        several = plot.curves or any(point.series for point in points)
        figure, image = _panels(plot, points) if several else _rows(plot.axis, points), io.BytesIO()
        figure.savefig(image, format=kind, dpi=110, metadata={"Date": None})
    return image.getvalue()


def _rows(axis: str, points: list[Point]) -> Figure:
    figure = Figure((_WIDTH, 0.8 + 0.27 * len(points)), layout="constrained")
    axes = figure.subplots()
    for row, (*_, y) in enumerate(points):
        axes.plot(_value(y), row, "o", color=_COLOURS[0], markersize=5)
        if isinstance(y, Comparison):
            axes.hlines(row, y.low, y.high, _COLOURS[0], linewidth=1.2)
    axes.axvline(1, color=_LEVEL, linewidth=0.8, linestyle="--", zorder=1)
    axes.set_yticks(range(len(points)), [point.x for point in points])
    axes.set(xlabel=axis, ylim=(len(points) - 0.5, -0.5))
    _tidy(axes)
    return figure


def _panels(plot: Plot, points: list[Point]) -> Figure:
    panels = list(dict.fromkeys(point.panel for point in points))
    series = list(dict.fromkeys(point.series for point in points))
    figure = Figure((_WIDTH, 3.6), layout="constrained")
    handles: dict[str, Line2D] = {}
    for panel, axes in zip(panels, figure.subplots(1, len(panels), squeeze=False, sharey=True)[0], strict=True):
        handles |= _panel(axes, [point for point in plot.points if point.panel == panel], series, plot.curves)
        axes.set_title(panel, fontsize=10)
    figure.axes[0].set_ylabel(plot.axis)
    if len(series) > 1:
        figure.legend(handles.values(), handles, loc="outside lower center", ncols=5, frameon=False)
    return figure


def _panel(axes: Axes, points: list[Point], series: list[str], curves: bool) -> dict[str, Line2D]:
    places, handles = list(dict.fromkeys(point.x for point in points)), {}
    points = [point for point in points if point.y is not None]
    compared = any(isinstance(point.y, Comparison) for point in points)
    for name in dict.fromkeys(point.series for point in points):
        number, ours = series.index(name), [point for point in points if point.series == name]
        colour, marker = _COLOURS[number % len(_COLOURS)], _MARKERS[number % len(_MARKERS)]
        shift = (number - (len(series) - 1) / 2) * (0.04 * compared if curves else 0.6 / len(series))
        xs, ys = [places.index(point.x) + shift for point in ours], []
        for x, (*_, y) in zip(xs, ours, strict=True):
            ys.append(_value(y))
            if isinstance(y, Comparison):
                axes.vlines(x, y.low, y.high, colour, linewidth=1.2)
        (handles[name],) = axes.plot(xs, ys, marker=marker, markersize=5, color=colour, linestyle="-" if curves else "")
    if compared:
        axes.axhline(1, color=_LEVEL, linewidth=0.8, linestyle="--", zorder=1)
    room = max(_LETTERS // (len(places) * len(axes.figure.axes)), 1)
    labels = [textwrap.fill(place, room, break_long_words=False) for place in places]
    crowded = any(len(word) > room + 1 for place in places for word in place.split())
    axes.set_xticks(range(len(places)), labels, rotation=30 * crowded, ha="right" if crowded else "center")
    axes.set_xlim(-0.5, len(places) - 0.5)
    _tidy(axes)
    return handles


def _value(y: float | Comparison | None) -> float:
    return y.value if isinstance(y, Comparison) else y or 0


def _tidy(axes: Axes) -> None:
    axes.grid(axis="y", color="#e8e8e8")
    axes.set_axisbelow(True)
    axes.spines[["top", "right"]].set_visible(False)
