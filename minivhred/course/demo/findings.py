"""Training the three models, and what each has learned."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from minivhred.corpus import ToyWorld
from minivhred.course.demo.folder import NAMES
from minivhred.decoding import Decoding
from minivhred.evaluation import score
from minivhred.runs import Run, layout
from minivhred.training.job import train

DRAWS = 1000


@dataclass(frozen=True)
class Finding:
    """What one model has learned of the toy world."""

    nll: float  # nats per token, on fresh draws from the world
    floor: float  # the same for the best model that reads as many turns as this one
    kl_per_turn: float
    sampled: list[str]  # replies to the question about the first topic, and "yes"
    greedy: list[str]  # the same, but each word is the likeliest, so only z can vary
    topics: dict[str, float]  # shares of the sampled replies: "right", "wrong" and "none"
    intents: dict[str, float]  # shares of the greedy replies
    sampled_intents: dict[str, float]  # and of the sampled ones
    intent_distance: float  # the greedy ones' total variation from the true shares


def train_toy_models(
    out: str | Path,
    corpus: str = "toy",
    seed: int = 0,
    device: str = "cpu",
    steps: int | None = None,
) -> dict[str, Run]:
    """Seq2Seq, HRED, and VHRED from that HRED, with `train`'s defaults. They replace `out`'s."""
    out = Path(out)
    return {
        name: train(
            corpus,
            model=name,
            out=out / name,
            init_from=out / "hred" if name == "vhred" else None,
            overwrite=(out / name / layout.SETTINGS).exists(),
            seed=seed,
            device=device,
            steps=steps,
        )
        for name in NAMES
    }


def examine(run: Run, world: ToyWorld, seed: int = 0) -> Finding:
    """Score a run of this world, and count what it replies."""
    held_out, topic = run.held_out(), world.topics[0]
    scored = score(run.model, run.encode(held_out), seed=seed)
    sampled, greedy = (
        run.reply(world.history(topic), DRAWS, Decoding(method), seed)
        for method in ("sample", "greedy")
    )
    about = Counter(_topic_of(reply, topic, world) for reply in sampled)
    intents = _intent_shares(greedy, run, world.replies(topic))
    return Finding(
        nll=scored.nll,
        floor=world.floor(run.tokenizer, run.model.context_turns, held_out),
        kl_per_turn=scored.kl_per_turn,
        sampled=sampled,
        greedy=greedy,
        topics={kind: about[kind] / DRAWS for kind in ("right", "wrong", "none")},
        intents=intents,
        sampled_intents=_intent_shares(sampled, run, world.replies(topic)),
        intent_distance=1 - sum(min(intents[name], p) for name, p in world.intents.items()),
    )


def _intent_shares(replies: list[str], run: Run, known: dict[str, str]) -> dict[str, float]:
    said = Counter(tuple(run.tokenizer.tokenize(reply)) for reply in replies)
    return {name: said[tuple(run.tokenizer.tokenize(x))] / DRAWS for name, x in known.items()}


def _topic_of(reply: str, topic: str, world: ToyWorld) -> str:
    named = [name for name in world.topics if name in reply]
    return "none" if not named else "right" if named == [topic] else "wrong"
