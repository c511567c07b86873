"""A Sphinx extension. It links each chapter to its tasks and experiment, if there is a lab."""

from pathlib import PurePosixPath
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util import logging

from minivhred.course.grading import task_names

# By chapter: the section that the link ends, the place in the lab, and what to do there.
EXPERIMENTS = {
    "01": ("Summary", "train/hred", "watch a model fall toward the floor"),
    "02": ("Checking a gradient", "gradient/Linear", "break this gradient, and see it caught"),
    "03": ("Summary", "train/hred", "watch a training"),
    "04": ("Summary", "gradient/Recurrent", "break backpropagation through time"),
    "05": ("The GRU", "gradient/GRUCell", "break one gate's gradient"),
    "06": ("Training", "train/seq2seq", "watch Seq2Seq stop at the one-turn floor"),
    "07": ("Summary", "talk", "see the probability of each token in a reply"),
    "08": ("Summary", "gradient/Attention", "break attention's gradient"),
    "09": ("Does it remember?", "train/hred", "train HRED beside Seq2Seq"),
    "10": ("Summary", "gradient/Objective", "break the gradient of the negative ELBO"),
    "11": ("The KL of two Gaussians", "gradient/GaussianKL", "break the KL's gradient"),
    "12": ("Train it", "train/vhred", "watch the posterior collapse"),
    "13": ("Measuring each remedy", "train/vhred", "try the remedies during a training"),
    "14": ("Measuring replies", "talk", "talk to the English and Japanese models"),
    "15": ("Summary", "gradient/FastGRU", "break the fast GRU's gradient"),
    "16": ("Summary", "talk", "see replies cut into subwords"),
    "17": ("Summary", "gradient/SelfAttention", "break self-attention's gradient"),
    "18": ("Summary", "gradient/Reparameterize", "break the other gradient through a sample"),
    "19": ("Summary", "gradient/VHRED", "break the backward pass that autograd would write"),
    "20": ("Train it, and talk to it", "file", "run and edit the file"),
}
MAPS = {"00": "A map of z", "13": "Take hold of z"}
MAP = (
    '<iframe class="lab" loading="lazy" title="Move z" src="../lab/index.html?embedded#z"></iframe>'
)

log = logging.getLogger(__name__)


def link_to_lab(app: Sphinx, page: nodes.document, name: str) -> None:
    path = PurePosixPath(name)
    if "lab" not in app.tags or path.parent.name != "tutorials":
        return
    sections = {part[0].astext(): part for part in page.findall(nodes.section)}

    def section(title: str) -> nodes.Element:
        if title not in sections:
            log.warning(f"{name} has no section {title!r} for its link to the lab")
        return sections.get(title, nodes.section())

    if path.name == "README":
        section("Running the book").insert(1, _note({"tasks": "run it with nothing installed"}))
    if (chapter := path.name[:2]) in EXPERIMENTS:
        title, place, text = EXPERIMENTS[chapter]
        section(title).append(_note({place: text}))
    if chapter in MAPS:
        section(MAPS[chapter]).append(nodes.raw("", MAP, format="html"))
    if tasks := [task for task in task_names() if task.startswith(f"ch{chapter}")]:
        section("Exercises").insert(1, _note({f"tasks/{task}": task for task in tasks}))


def _note(places: dict[str, str]) -> nodes.paragraph:
    note = nodes.paragraph("", "In the lab, in your browser: ", classes=["in-the-lab"])
    for number, (place, text) in enumerate(places.items(), 1):
        note += nodes.reference("", text, refuri=f"../lab/index.html#{place}")
        note += nodes.Text("." if number == len(places) else ", ")
    return note


def setup(app: Sphinx) -> dict[str, Any]:
    app.connect("doctree-resolved", link_to_lab)
    return {"parallel_read_safe": True}
