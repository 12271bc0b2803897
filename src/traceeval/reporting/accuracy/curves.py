"""Draws accuracy and the tokens spent against the length of the run."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import cycle
from typing import NamedTuple

from traceeval.common.text import escaped
from traceeval.reporting.accuracy.horizon import Horizon, Length
from traceeval.reporting.accuracy.section import Section
from traceeval.reporting.accuracy.tables import calls_text
from traceeval.reporting.cells import percent

_COLOURS = ("#0b63c5", "#d1410c", "#12805c", "#8e44ad", "#9a6700", "#c2185b")
_GREY = "#8a949f"
_WIDTH, _HEIGHT = 560, 280
_LEFT, _RIGHT, _TOP, _BOTTOM = 60, 530, 12, 236


class _Curve(NamedTuple):
    name: str
    colour: str
    lengths: Sequence[Length]
    horizon: Horizon | None


def charts(section: Section) -> str:
    """The charts as HTML: of the ladders if the runs have any, and else of the originals."""
    has_ladders = any(entry.rungs for entry in section.entries)
    colours = cycle(_COLOURS)
    curves = [
        _Curve(entry.name, next(colours) if entry.role == "run" else _GREY, lengths, entry.horizon)
        for entry in section.entries
        if (lengths := entry.rungs if has_ladders else entry.sizes)
    ]
    if not curves:
        return ""
    of = "ladders" if has_ladders else "originals"
    drawn = _chart(f"Accuracy on the {of} (%)", curves, 100, _accuracy_marks)
    spending = [curve for curve in curves if any(each.figures.output_tokens for each in curve.lengths)]
    if spending:
        most = max(each.figures.output_tokens for curve in spending for each in curve.lengths)
        step = 10 ** math.floor(math.log10(max(most, 10) / 4 + 1))
        drawn += _chart("Tokens of a reply", spending, 4 * step * math.ceil(most / 4 / step), _token_marks)
    names = {curve.name if curve.colour != _GREY else "baselines": curve.colour for curve in curves}
    legend = " ".join(
        f'<span><span style="color:{colour}">&#9632;</span> {escaped(name)}</span>'
        for name, colour in names.items()
    )
    meaning = " Whiskers are 95% intervals." + (" A diamond marks a horizon." if has_ladders else "")
    note = f'<p class="note">{legend}.{meaning}</p>'
    return f'<section class="card"><div class="curves">{drawn}</div>{note}</section>'


class _Axes(NamedTuple):
    first: int
    """The power of ten at the left end, as `last` is at the right."""
    last: int
    top: float

    def x(self, calls: float) -> float:
        return round(
            _LEFT + (_RIGHT - _LEFT) * (math.log10(calls) - self.first + 0.5) / (self.last - self.first + 1),
            1,
        )

    def y(self, value: float) -> float:
        return round(_BOTTOM - (_BOTTOM - _TOP) * value / self.top, 1)


def _chart(
    title: str, curves: Sequence[_Curve], top: int, marks: Callable[[_Curve, _Axes], Iterator[str]]
) -> str:
    powers = [round(math.log10(each.calls)) for curve in curves for each in curve.lengths]
    axes = _Axes(min(powers), max(powers), top)
    parts = []
    for value in (top * quarter // 4 for quarter in range(5)):
        parts.append(f'<path d="M{_LEFT} {axes.y(value)}H{_RIGHT}" stroke="#dde2e7"/>')
        parts.append(f'<text x="{_LEFT - 6}" y="{axes.y(value) + 4}" text-anchor="end">{value:,}</text>')
    for power in range(axes.first, axes.last + 1):
        parts.append(
            f'<text x="{axes.x(10**power)}" y="{_BOTTOM + 18}" text-anchor="middle">{10**power:,}</text>'
        )
    parts.append(
        f'<text x="{(_LEFT + _RIGHT) / 2}" y="{_HEIGHT - 6}" text-anchor="middle">calls in the run</text>'
    )
    for curve in reversed(curves):
        paint = f'stroke="{curve.colour}" fill="{curve.colour}"'
        parts.append(f"<g {paint}><title>{escaped(curve.name)}</title>{''.join(marks(curve, axes))}</g>")
    return (
        f"<figure><figcaption><b>{title}</b></figcaption>"
        f'<svg viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img" aria-label="{title}">'
        f"{''.join(parts)}</svg></figure>"
    )


def _line(curve: _Curve, axes: _Axes, values: Sequence[float], labels: Sequence[str]) -> Iterator[str]:
    points = [(axes.x(each.calls), axes.y(value)) for each, value in zip(curve.lengths, values, strict=True)]
    yield f'<polyline fill="none" stroke-width="2" points="{" ".join(f"{x},{y}" for x, y in points)}"/>'
    for (x, y), each, label in zip(points, curve.lengths, labels, strict=True):
        said = f"{escaped(curve.name)}: {label} at {calls_text(each.calls)} calls"
        yield f'<circle cx="{x}" cy="{y}" r="3"><title>{said}</title></circle>'


def _accuracy_marks(curve: _Curve, axes: _Axes) -> Iterator[str]:
    shares = [each.figures.accuracy for each in curve.lengths]
    yield from _line(
        curve, axes, [100 * share for share in shares], [f"{percent(share)}%" for share in shares]
    )
    for each in curve.lengths if curve.colour != _GREY else ():
        if each.figures.interval:
            x, (low, high) = axes.x(each.calls), (axes.y(100 * end) for end in each.figures.interval)
            yield f'<path d="M{x - 4} {low}h8M{x} {low}V{high}M{x - 4} {high}h8" opacity="0.6"/>'
    if curve.horizon and curve.horizon.calls:
        said = f"Horizon: {calls_text(curve.horizon.calls)} calls"
        x, y = axes.x(curve.horizon.calls), axes.y(50)
        yield f'<path d="M{x} {y - 7}l7 7l-7 7l-7-7z"><title>{said}</title></path>'


def _token_marks(curve: _Curve, axes: _Axes) -> Iterator[str]:
    tokens = [each.figures.output_tokens for each in curve.lengths]
    return _line(curve, axes, tokens, [f"{count:,.0f} tokens" for count in tokens])
