"""Beginning from another model's weights."""

from minivhred.backend import to_host
from minivhred.models import DialogueModel


def warm_start(model: DialogueModel, trained: DialogueModel) -> None:
    """Copy every parameter that the two models have in common. The others stay as they were.

    VHRED's decoder reads [c; z] where HRED's reads c, so two of its matrices have more rows.
    The rows for c are copied, and those for z stay new.
    """
    known = trained.parameters()
    for name, parameter in model.parameters().items():
        if name in known:
            value = to_host(known[name].value)[: len(parameter.value)]
            parameter.value[: len(value)] = model.xp.asarray(value)
