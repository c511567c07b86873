"""The demo's story in one figure."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from minivhred.corpus import ToyWorld
from minivhred.course.demo.findings import Finding
from minivhred.plots import COLOURS, GREY, RED, SKY, TITLES, new_figure

LIGHT_GREY = "#DDDDDD"


def plot_demo(findings: Mapping[str, Finding], world: ToyWorld) -> Figure:
    """The scores beside their floors, who keeps to the topic, and who keeps every intent."""
    figure = new_figure(3, size=(4.3, 3.5))
    scores, topics, intents = figure.axes
    question, answer = world.history(world.topics[0])
    figure.suptitle(f"“{question}”   “{answer}”   What comes next?", fontsize=13)
    _draw_scores(scores, findings)
    _draw_topics(topics, findings, world.topics[0])
    _draw_intents(intents, findings, world)
    return figure


def _draw_scores(panel: Axes, findings: Mapping[str, Finding]) -> None:
    bars = panel.bar(
        [TITLES[name] for name in findings],
        [finding.nll for finding in findings.values()],
        color=[COLOURS[name] for name in findings],
        width=0.6,
    )
    panel.bar_label(bars, fmt="%.3f", padding=-16, color="white", fontweight="bold")
    for name, label in [("seq2seq", "best from one turn"), ("hred", "best possible")]:
        floor = findings[name].floor
        panel.axhline(floor, color=GREY, linestyle="--", linewidth=1)
        text = f"{label}: {floor:.3f}"
        panel.annotate(text, (2.4, floor), (0, 4), textcoords="offset points", ha="right")
    panel.margins(y=0.15)
    panel.set(title="Context lowers the loss", ylabel="nats per token")


def _draw_topics(panel: Axes, findings: Mapping[str, Finding], topic: str) -> None:
    names, below = [TITLES[name] for name in findings], np.zeros(len(findings))
    kinds = [("right", topic, GREY), ("wrong", "other pets", RED), ("none", "none", LIGHT_GREY)]
    for kind, label, colour in kinds:
        shares = [finding.topics[kind] for finding in findings.values()]
        panel.bar(names, shares, bottom=below, color=colour, width=0.6, label=label)
        below += shares
    panel.legend(frameon=False, ncols=3, loc="upper center", columnspacing=0.8, handlelength=1)
    panel.set(title="HRED remembers the topic", ylabel="sampled replies, by topic")
    panel.set(ylim=(0, 1.17), yticks=np.linspace(0, 1, 5))
    panel.yaxis.set_major_formatter(PercentFormatter(1))


def _draw_intents(panel: Axes, findings: Mapping[str, Finding], world: ToyWorld) -> None:
    rows = np.arange(len(world.intents))
    series = [
        ("true share", LIGHT_GREY, world.intents),
        ("HRED, greedy", COLOURS["hred"], findings["hred"].intents),
        ("HRED, sampled", SKY, findings["hred"].sampled_intents),
        ("VHRED, greedy", COLOURS["vhred"], findings["vhred"].intents),
    ]
    for offset, (label, colour, shares) in zip((-0.3, -0.1, 0.1, 0.3), series):
        panel.barh(rows + offset, list(shares.values()), 0.2, color=colour, label=label)
    panel.set_yticks(rows, list(world.replies("…").values()))
    panel.invert_yaxis()
    panel.legend(frameon=False, loc="lower right", handlelength=1)
    panel.set(title="Sampling or z picks the intent", xlabel="replies", xlim=(0, 1))
    panel.xaxis.set_major_formatter(PercentFormatter(1))
