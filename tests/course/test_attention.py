import io

import numpy as np
import pytest

from minivhred import InputError, Run
from minivhred.course.alignment import Alignment, align, align_run
from minivhred.course.copying import LETTERS, CopyTask
from minivhred.course.figures import plot_attention
from tests.small_runs import train_small


def test_attention_learns_to_reverse():
    task = CopyTask(reverse=True, length=4)
    assert task.accuracy(task.train(attention=True, steps=1), 50) < 0.2
    model = task.train(attention=True, steps=200)
    assert task.accuracy(model, 50) > 0.9
    alignment = align(model, LETTERS, [LETTERS.encode("bird")])
    assert alignment.reply == [*"drib", "<end>"]


def test_a_runs_weights_sum_to_one(corpus, device, tmp_path):
    run = train_small(corpus, tmp_path / "run", "seq2seq", attention=True, device=device)
    alignment = align_run(run, ["me too .", "yes zzz"], "i see .")
    assert alignment.source == ["yes", "<unk>", "<end>"]
    assert np.allclose(alignment.weights.sum(axis=1), np.ones(4))


def test_a_model_without_attention_is_refused(runs):
    with pytest.raises(InputError, match="--attention"):
        align_run(Run.open(runs / "hred"), ["yes ."])


def test_tokens_stay_text_in_the_plot():
    figure = plot_attention(Alignment([r"$\oops{$", " "], ["a"], np.array([[0.2, 0.8]])))
    figure.savefig(io.BytesIO())
    assert [x.get_text() for x in figure.axes[0].get_xticklabels()] == [r"$\oops{$", "␣"]
