import json

import pytest

from minivhred import Run
from tests.small_runs import SMALL, flags

TRAIN = ["train", "corpus.jsonl", "--model", "hred", "--out", "run"]


@pytest.fixture(autouse=True)
def beside_the_corpus(corpus, monkeypatch):
    monkeypatch.chdir(corpus.parent)


def test_progress_goes_to_stderr_and_the_result_to_stdout(command):
    result = command(*TRAIN, *flags(SMALL), "--model", "vhred", "--cell", "lstm", "--latent", 3)
    assert result.status == 0 and result.out.startswith("Saved run: 12 steps")
    assert all(word in result.err for word in ("loss", "KL", "tokens/s", "left"))
    assert (Run.open("run").architecture.cell, Run.open("run").model.latent) == ("lstm", 3)


def test_an_option_for_another_model_is_ignored_with_a_warning(command):
    result = command(*TRAIN, *flags(SMALL), "--latent", 3, "--attention")
    assert result.status == 0
    assert "Ignored --latent" in result.err and "Ignored --attention" in result.err


def test_with_valid_all_of_the_corpus_is_trained_on(command):
    assert "on 40 dialogues" in command(*TRAIN, *flags(SMALL), "--valid", "corpus.jsonl").err
    assert json.loads(command("evaluate", "run", "--json").out)["dialogues"] == 40


@pytest.mark.parametrize(
    "mistake",
    [
        "--steps 0",
        "--steps many",
        "--steps 5 --epochs 1",
        "--minutes nan",
        "--hidden -1",
        "--hidden 4096 --layers 16",
        "--dropout 1",
        "--batch-size 0",
        "--vocab-size 0",
        "--cell transformer",
        "--learning-rate inf",
        "--seed -1",
        "--save-every -1",
        "--resume --overwrite",
        "--hid 5",
    ],
)
def test_a_wrong_option_is_named_and_leaves_nothing(refusal, tmp_path, mistake):
    assert mistake.split()[0] in refusal(*TRAIN, *mistake.split())
    assert not (tmp_path / "run").exists()


def test_a_broken_line_is_named(refusal, corpus):
    corpus.write_text('{"turns": ["a", "b"]}\n{"turns": ["a", \n', "utf-8")
    assert "corpus.jsonl, line 2" in refusal(*TRAIN)


def test_a_wild_learning_rate_says_what_to_try(refusal):
    assert "lower --learning-rate" in refusal(*TRAIN, *flags(SMALL), "--learning-rate", 1e38)


@pytest.mark.parametrize("line", ["evaluate .", "reply . hi", "chat no", "compare . --out a.html"])
def test_a_folder_that_is_not_a_run(refusal, line):
    assert "is not a run" in refusal(*line.split())
