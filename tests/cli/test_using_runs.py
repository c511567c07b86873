"""`evaluate`, `reply` and `chat`."""

import io
import json
import math
import os
import subprocess
import sys

import pytest

from minivhred import Run
from minivhred.ranking import CHAT
from tests.small_runs import train_small, write_toy

HISTORY = ["do you like parakeets ?", "yes ."]


def test_all_models_are_scored_on_the_same_tokens(command, runs):
    seq2seq, hred, vhred = (
        json.loads(command("evaluate", runs / model, "--json").out)
        for model in ("seq2seq", "hred", "vhred")
    )
    assert seq2seq["tokens"] == hred["tokens"] == vhred["tokens"] > hred["turns"]
    assert hred["perplexity"] == pytest.approx(math.exp(hred["nll"]))
    assert "kl_per_turn" not in hred and vhred["kl_per_turn"] > 0
    assert vhred["reconstruction"] < vhred["bound"] and vhred["nll"] < vhred["bound"]


def test_a_score_repeats_unless_the_seed_changes(command, runs):
    first, again, other = (
        command("evaluate", runs / "vhred", "--samples", 2, *seed).out
        for seed in ([], ["--seed", 0], ["--seed", 1])
    )
    assert first == again != other


def test_evaluate_says_what_it_scored_and_read(command, runs, tmp_path):
    (tmp_path / "long.txt").write_text("yes " * 70 + "\nzebra\n")
    result = command("evaluate", runs / "hred", tmp_path / "long.txt", "--samples", 3)
    assert "2 turns and 73 tokens" in result.out and "1 were scored as the unknown" in result.out
    assert "first 50 tokens" in result.err and "Ignored --samples" in result.err


@pytest.mark.parametrize("method", ["greedy", "sample", "beam"])
def test_reply_gives_k_replies_that_repeat(command, runs, method):
    line = ["reply", runs / "vhred", *HISTORY, "-n", 3, "--decode", method]
    replies = json.loads(command(*line, "--json").out)["replies"]
    assert len(replies) == 3 and all(replies)
    assert command(*line).out.splitlines() == replies


@pytest.mark.parametrize("mistake", ["-n 0", "--top-p 2", "--temperature 0", "--beam-width 9999"])
def test_a_wrong_decoding_option_is_named(refusal, runs, mistake):
    assert mistake.split()[0] in refusal("reply", runs / "hred", "hi", *mistake.split())


def chat(command, monkeypatch, run, text):
    monkeypatch.setattr(sys, "stdin", io.StringIO(text))
    return command("chat", run)


def test_chat_remembers_until_it_is_reset(command, monkeypatch, runs):
    histories = []

    def reply(run, history, *_):
        histories.append(list(history))
        return [history[-1].upper()]

    monkeypatch.setattr(Run, "reply", reply)
    result = chat(command, monkeypatch, runs / "hred", "a\nb\n/reset\nc\n/quit\nd\n")
    assert histories == [["a"], ["a", "A", "b"], ["c"]]
    assert result.out == "A\nB\nC\n"


@pytest.mark.parametrize("model", ["seq2seq", "hred", "vhred"])
def test_chat_survives_whatever_is_typed(command, monkeypatch, runs, model):
    turns = ["xylophone quux", "🦜👍🏽", "yes " * 50_000, "<unk> </s>", "\u200b", *["yes ."] * 9]
    result = chat(command, monkeypatch, runs / model, "\n \n".join(turns))
    assert result.status == 0 and len(result.out.splitlines()) == len(turns)
    assert "<unk>" not in result.out


def test_japanese_passes_through_a_pipe_on_a_western_code_page(corpus, tmp_path):
    run = train_small(write_toy(corpus, language="ja"), tmp_path / "run")
    result = subprocess.run(
        [sys.executable, "-m", "minivhred", "chat", run.path],
        input="うん\n".encode(),
        capture_output=True,
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
        check=True,
    )
    assert result.stdout.decode().splitlines() == run.reply(["うん"], 1, CHAT)
    assert not result.stdout.isascii() and not result.stderr
