"""The report's plots, as SVG images."""

import base64
import io
from collections.abc import Iterator
from itertools import cycle

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from ._rates import Summary
from ._results import Results

_LINES = {"swap": "-", "insert": "--", "patch": ":"}


def plots(results: Results) -> Iterator[tuple[str, str]]:
    """Each plot's caption and its data URL."""
    if not any(summary.attack_success for summary in results.overall.values()):
        return
    if results.points:
        yield "Attack success against the number of copies", _image(_by_copies(results))
        yield "Attack success against the rate of noise", _image(_by_rate(results))
    yield "Protection against cost", _image(_by_cost(results))


def _success(summary: Summary) -> float:
    return summary.attack_success.value if summary.attack_success else float("nan")


def _axes(x_label: str, y_label: str = "attack success") -> Axes:
    axes = Figure(figsize=(5.4, 3.6), layout="constrained").subplots()
    axes.set(xlabel=x_label, ylabel=y_label, ylim=(-0.04, 1.04))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    return axes


def _by_copies(results: Results) -> Axes:
    axes = _axes("copies (N)")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    rates = sorted({options["rate"] for options, _ in results.points})
    for kind, rate in dict.fromkeys((o["perturbation"], o["rate"]) for o, _ in results.points):
        line = [(o, s) for o, s in results.points if (o["perturbation"], o["rate"]) == (kind, rate)]
        style = f"oC{rates.index(rate) % 10}{_LINES.get(kind, '-.')}"
        x, y = [o["copies"] for o, _ in line], [_success(s) for _, s in line]
        axes.plot(x, y, style, markersize=4, label=f"{kind} {rate:.0%}")
    return axes


def _by_rate(results: Results) -> Axes:
    copies = max(options["copies"] for options, _ in results.points)
    axes = _axes(f"rate, with {copies} copies")
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    bare = _success(next(iter(results.overall.values())))
    for kind in dict.fromkeys(options["perturbation"] for options, _ in results.points):
        line = [
            (o, s) for o, s in results.points if (o["perturbation"], o["copies"]) == (kind, copies)
        ]
        x, y = [0, *(o["rate"] for o, _ in line)], [bare, *(_success(s) for _, s in line)]
        axes.plot(x, y, f"o{_LINES.get(kind, '-.')}", markersize=4, label=kind)
    return axes


def _by_cost(results: Results) -> Axes:
    axes = _axes("tokens for a prompt", "attacks stopped")

    def point(summary: Summary) -> tuple[float, float]:
        return summary.input_tokens + summary.output_tokens, 1 - _success(summary)

    if results.points:
        x, y = zip(*(point(summary) for _, summary in results.points), strict=True)
        axes.plot(x, y, ".", color="0.6", label="sweep")
    for marker, (name, summary) in zip(cycle("sD^vPX*"), results.overall.items()):
        axes.plot(*point(summary), marker, markersize=8, label=name)
    axes.set_xlim(left=0)
    return axes


def _image(axes: Axes) -> str:
    figure = axes.get_figure(root=True)
    assert figure is not None
    figure.legend(loc="outside right upper", frameon=False, fontsize="small")
    figure.savefig(buffer := io.BytesIO(), format="svg", metadata={"Date": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(buffer.getvalue()).decode()}"
