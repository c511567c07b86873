"""Faults in the loop over time."""

import numpy as np

from minivhred.gradcheck.comparison import agree, nonzero
from minivhred.gradcheck.diagnosis.evidence import Evidence, disagreeing
from minivhred.gradcheck.diagnosis.timeline import timeline_of
from minivhred.gradcheck.findings import Finding, about
from minivhred.gradcheck.trees import leaves
from minivhred.gradcheck.wording import joined
from minivhred.languages import _


def stops_early(e: Evidence) -> list[Finding]:
    time = timeline_of(e)
    if not (time and e.detailed):
        return []
    claimed, true, lags = e.claimed[time.name], e.true[time.name], time.lags
    reached = lags[nonzero(claimed)]
    if reached.size == 0 or reached.min() < 0 or reached.max() >= lags[nonzero(true)].max():
        return []
    reach = int(reached.max())
    if not agree(claimed[lags <= reach], true[lags <= reach]):
        return []
    (c,) = (c for c in e.comparisons if c.name == time.name)
    extent = _("{count} time steps").format(count=reach + 1) if reach else _("one time step")
    message = _(
        "The gradient stops after {steps}: what an output sends to {name} is right that far, and "
        "zero at all earlier steps. Each step must pass the gradient of its old state to the step "
        "before, which adds it to the gradient from its own output."
    ).format(steps=extent, name=c.label)
    return [Finding("one_step", message, c)]


def skips_a_step(e: Evidence) -> list[Finding]:
    time = timeline_of(e)
    if not (time and time.recurrent and e.detailed and e.right_or_absent(time.name)):
        return []
    claimed, true = (set(time.inputs[nonzero(J[time.name]).any(1)]) for J in (e.claimed, e.true))
    if true - claimed not in ({min(true)}, {max(true)}):
        return []
    (c,) = (c for c in e.comparisons if c.name == time.name)
    last = _("{name} is zero at the last time step, so the loop's range is off by one.")
    first = _("{name} is zero at the first time step, so the loop's range is off by one.")
    message = last if min(true) in claimed else first
    return [Finding("wrong_step", message.format(name=c.label), c)]


def flows_forward(e: Evidence) -> list[Finding]:
    time = timeline_of(e)
    if not (time and time.recurrent and e.detailed):
        return []
    claimed, true = nonzero(e.claimed[time.name]), nonzero(e.true[time.name])
    # Two outputs are of one sequence if they share an input. A leak between sequences is not this.
    same_sequence = true @ (true.T @ true)
    ahead = claimed & (time.lags < 0) & same_sequence
    if not ahead.any() or (claimed & ~same_sequence & true.any(1)[:, None] & true.any(0)).any():
        return []
    (c,) = (c for c in e.comparisons if c.name == time.name)
    message = _(
        "An output's gradient reaches {name} at later time steps, which that output cannot depend "
        "on."
    ).format(name=c.label)
    reason = _(
        "Look at whether the steps are taken in the wrong order: backward goes last to first."
    )
    if (claimed & (time.lags > 0)).any():
        reason = _(
            "An index is off by one step, or the steps are taken in the wrong order: backward goes "
            "last to first."
        )
    return [Finding("wrong_step", joined(message, reason), c)]


def pairs_with_new_state(e: Evidence) -> list[Finding]:
    """One output at the first step gives dW = outer(state, da). Is that state the new one?"""
    time = timeline_of(e)
    if not (time and time.recurrent and e.detailed) or not all(c.parameter for c in e.wrong):
        return []
    h = leaves(e.probe.outputs)[0]
    output = int(np.flatnonzero(time.outputs == 0)[0])
    new = h.reshape(-1, h.shape[-1])[output // h.shape[-1]]

    def made_of_new_state(gradient: np.ndarray) -> bool:
        sides = [dW for dW in (gradient, gradient.T) if dW.ndim == 2 and len(dW) == len(new) > 1]
        outer = (agree(dW, np.outer(new, new @ dW) / (new @ new)) for dW in sides)
        return bool(nonzero(gradient).any()) and any(outer)

    first = disagreeing(e.compare(np.eye(e.dy.size)[output]))
    late = {c.name for c in first if made_of_new_state(c.analytic) > made_of_new_state(c.numerical)}
    if not (culprits := [c for c in e.wrong if c.name in late]):
        return []
    one = _("{names} is built from the state after each step.")
    several = _("{names} are built from the state after each step.")
    reason = _("The weights multiplied the state before it, so the index is off by one.")
    return [Finding("wrong_step", joined(about(culprits, one, several), reason), culprits[0])]
