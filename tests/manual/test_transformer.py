"""With `train`'s defaults, the Transformer learns the toy worlds. It trains for a minute."""

import pytest

from minivhred import train
from minivhred.corpus import ToyWorld
from minivhred.evaluation import score


@pytest.mark.parametrize(("corpus", "language"), [("toy", "en"), ("toy-ja", "ja")])
def test_it_comes_within_3_per_cent_of_the_floor(corpus, language, tmp_path):
    run = train(corpus, model="transformer", out=tmp_path / "run", progress=False)
    text = run.held_out()
    ratio = score(run.model, run.encode(text)).nll / ToyWorld(language).floor(dialogues=text)
    print(f"{corpus}: {ratio - 1:+.2%}")
    assert run.history[-1]["step"] == 2000 and 0.99 < ratio < 1.03
