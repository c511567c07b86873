"""A stopped training reaches the weights of one that never stopped, bit for bit."""

import errno
import signal

import numpy as np
import pytest

from minivhred import InputError, train
from minivhred.training import Trainer
from tests.small_runs import contents, saved_weights, train_small, write_toy
from tests.tiny import same_bits

NOISY = {"model": "vhred", "dropout": 0.2, "word_drop": 0.2, "anneal": 0.6}


def stop_at(monkeypatch, steps, number=signal.SIGINT):
    step = Trainer.step

    def step_and_signal(trainer):
        step(trainer)
        if trainer.progress.step in steps:
            signal.raise_signal(number)

    monkeypatch.setattr(Trainer, "step", step_and_signal)


def without_times(history):
    return [row | {"seconds": 0} for row in history]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize(
    "options", [{"steps": 30}, {"steps": None, "epochs": 3}, {"steps": 30, "optimizer": "sgd"}]
)
def test_a_signal_saves_and_a_resume_ends_alike(corpus, tmp_path, monkeypatch, number, options):
    unbroken = train_small(corpus, tmp_path / "unbroken", **NOISY, **options)
    stops = [1, 9, 20]
    stop_at(monkeypatch, stops, number)
    for _ in stops:
        with pytest.raises(KeyboardInterrupt):
            train_small(corpus, tmp_path / "run", resume=True, **NOISY, **options)
    resumed = train(corpus, model="vhred", out=tmp_path / "run", resume=True, progress=False)
    for latest in (True, False):
        assert same_bits(saved_weights(resumed.path, latest), saved_weights(unbroken.path, latest))
    assert without_times(resumed.history) == without_times(unbroken.history)


def test_with_nothing_saved_it_starts_over_and_says_so(corpus, tmp_path, caplog):
    assert train_small(corpus, tmp_path / "run", resume=True).history[-1]["step"] == 12
    assert "starts over" in caplog.text


@pytest.mark.parametrize("settings", ['{"format": 999}', '{"theme": "dark"}'])
def test_starting_over_spares_settings_that_it_cannot_read(corpus, tmp_path, settings):
    (out := tmp_path / "run").mkdir()
    (out / "settings.json").write_text(settings)
    with pytest.raises(InputError, match=r"settings\.json"):
        train_small(corpus, out, resume=True)
    assert contents(out) == {"settings.json": settings.encode()}


def test_a_finished_run_stays_as_it_is(corpus, tmp_path):
    before = saved_weights(train_small(corpus, tmp_path / "run").path)
    assert same_bits(saved_weights(train_small(corpus, tmp_path / "run", resume=True).path), before)


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"hidden": 7}, "--hidden 6, not 7"),
        ({"seed": 4}, "--seed 0, not 4"),
        ({"steps": 13}, "--steps 12, not 13"),
        ({"model": "seq2seq"}, "--model hred, not seq2seq"),
        ({"tokenizer": "characters"}, "--tokenizer words, not characters"),
        ({"steps": None, "minutes": 1}, "no --minutes"),
    ],
)
def test_other_settings_are_refused_by_name(corpus, tmp_path, change, named):
    before = contents(train_small(corpus, tmp_path / "run").path)
    with pytest.raises(InputError, match=named):
        train_small(corpus, tmp_path / "run", resume=True, **change)
    assert contents(tmp_path / "run") == before


def test_another_corpus_is_refused_and_a_moved_one_is_not(corpus, tmp_path):
    out = train_small(corpus, tmp_path / "run").path
    with pytest.raises(InputError, match="other training dialogues"):
        train_small(write_toy(tmp_path / "other.jsonl", seed=1), out, resume=True)
    assert train_small(corpus.rename(tmp_path / "moved.jsonl"), out, resume=True).path == out


def test_a_full_disk_leaves_the_last_save_whole(corpus, tmp_path, monkeypatch):
    unbroken = train_small(corpus, tmp_path / "unbroken")
    savez, room = np.savez, iter(range(4))

    def save_until_full(file, **arrays):
        if next(room, None) is None:
            file.write(b"PK, and then")
            raise OSError(errno.ENOSPC, "No space left on device")
        savez(file, **arrays)

    with monkeypatch.context() as patch, pytest.raises(InputError, match="No space left"):
        patch.setattr(np, "savez", save_until_full)
        train_small(corpus, tmp_path / "run", save_every=0)
    assert not list((tmp_path / "run").glob("*.partial"))
    resumed = train_small(corpus, tmp_path / "run", resume=True)
    assert same_bits(saved_weights(resumed.path), saved_weights(unbroken.path))
