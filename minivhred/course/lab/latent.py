"""A map of z in the world of manners: the plane along which its replies' z differ most."""

from functools import cache
from typing import Any

import numpy as np

from minivhred.corpus import MannerWorld
from minivhred.decoding import Decoding
from minivhred.runs import Run

RUNS = {"en": "manners:vhred", "ja": "manners-ja:vhred"}
GREEDY = Decoding("greedy", max_tokens=24)
REACH = 1.2  # the map's edge, over the farthest reply's distance


class Map:
    """z has more than two numbers. The others follow the nearest of the world's replies."""

    def __init__(self, language: str) -> None:
        self.run, self.world = Run.open(RUNS[language]), MannerWorld(language)
        topic = self.world.topics[0]
        self.meanings = self.world.meanings(topic)
        z = np.array([self.run.read_z(x, self.world.history(topic)) for x in self.meanings])
        self.centre = z.mean(axis=0)
        directions = np.linalg.svd(z - self.centre)[2][:2]
        along = (z - self.centre) @ directions.T  # (replies, 2)
        reach = REACH * np.abs(along).max(axis=0) * np.sign(along[0])  # either sign would do
        self.points, self.axes = along / reach, directions * reach[:, None]
        self.off_the_plane = z - self.centre - along @ directions

    def z_at(self, point: list[float]) -> Any:
        nearness = (1e-4 + np.square(self.points - point).sum(axis=1)) ** -2
        return self.centre + point @ self.axes + nearness @ self.off_the_plane / nearness.sum()


_map = cache(Map)


def landmarks(language: str) -> dict[str, Any]:
    """The topics, and where the posterior puts each of the world's replies, from -1 to 1."""
    found = _map(language)
    places = zip(found.points.tolist(), found.meanings.values())
    return {"topics": found.world.topics, "points": [[*xy, *meaning] for xy, meaning in places]}


def reply(language: str, topic: str, point: list[float]) -> dict[str, Any]:
    found = _map(language)
    history = found.world.history(topic)
    [text] = found.run.reply(history, 1, GREEDY, z=found.z_at(point))
    return {"history": history, "reply": text, "meaning": found.world.meaning(text, topic)}
