import math
from collections import Counter

import numpy as np
import pytest

from minivhred import InputError
from minivhred.corpus import MannerWorld, Tokenizer, ToyWorld


@pytest.fixture(params=["en", "ja"])
def world(request):
    return ToyWorld(request.param)


def tokens_in(dialogue):
    return sum(len(Tokenizer().tokenize(turn)) + 1 for turn in dialogue)


def test_the_floor_is_the_entropy_of_a_dialogue_over_its_length(world):
    probabilities = world.probabilities
    entropy = -sum(p * math.log(p) for p in probabilities.values())
    length = sum(p * tokens_in(dialogue) for dialogue, p in probabilities.items())
    assert sum(probabilities.values()) == pytest.approx(1)
    assert world.floor() == pytest.approx(entropy / length)


def test_counting_pairs_of_turns_reaches_the_one_turn_floor(world):
    dialogues = world.sample(20_000, np.random.default_rng(0))
    pairs = Counter(pair for d in dialogues for pair in zip([None, *d], d))
    before = Counter(turn for d in dialogues for turn in [None, *d[:-1]])
    nats = -sum(n * math.log(n / before[last]) for (last, _), n in pairs.items())
    tokens = sum(n * tokens_in([turn]) for (_, turn), n in pairs.items())
    assert nats / tokens == pytest.approx(world.floor(context_turns=1), rel=0.01)
    assert world.floor(dialogues=dialogues) == pytest.approx(world.floor(), rel=0.01)


def test_fillers_hide_the_topic_from_one_turn(world):
    assert world.floor(context_turns=1) > 1.2 * world.floor()
    assert world.floor(context_turns=4) == pytest.approx(world.floor())


def test_the_likeliest_reply_is_bland_though_most_are_not(world):
    topic = world.topics[0]
    likeliest = max(world.intents, key=world.intents.get)
    assert world.intents[likeliest] < 0.5
    assert [i for i, reply in world.replies(topic).items() if topic not in reply] == [likeliest]


def test_the_running_example():
    assert ToyWorld().history("parakeets") == ["do you like parakeets ?", "yes ."]
    assert ToyWorld("ja").history("インコ") == ["インコには興味ある？", "うん"]


def test_what_lies_outside_the_world_is_refused():
    with pytest.raises(InputError, match="does not speak"):
        ToyWorld("fr")
    with pytest.raises(InputError, match="only for dialogues of this toy world"):
        ToyWorld().floor(dialogues=[["hello"]])


@pytest.mark.parametrize("language", ["en", "ja"])
def test_the_world_of_manners_hides_two_choices_behind_its_first_word(language):
    world = MannerWorld(language)
    meanings = world.meanings(world.topics[0])
    assert set(Counter(meanings.values()).values()) == {6} and len(meanings) == 48
    after = Counter((Tokenizer().tokenize(text)[0], x) for text, x in meanings.items())
    assert len(after) == 3 * 8 and set(after.values()) == {2}
    length = np.mean([tokens_in(dialogue) for dialogue in world.probabilities])
    assert world.floor() == pytest.approx(math.log(8 * 48) / length)
    assert all(world.meaning(text, world.topics[1]) is None for text in meanings)
