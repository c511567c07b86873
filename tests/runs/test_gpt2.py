"""Starting from published weights. `tests/oracle` holds the real ones to `transformers`."""

import sys

import huggingface_hub
import pytest
from numpy.testing import assert_allclose

from minivhred import train
from minivhred.symbols import END
from tests.gpt2_files import write_gpt2


def arguments(corpus, source, *more):
    out = corpus.with_name("run")
    return (
        "train",
        corpus,
        "--model=transformer",
        "--steps=2",
        "--out",
        out,
        "--init-from",
        source,
        *more,
    )


@pytest.mark.parametrize("prefix", ["transformer.", ""])
def test_the_run_has_their_weights_and_needs_their_files_no_more(prefix, corpus, tmp_path, command):
    theirs = write_gpt2(tmp_path / "gpt2", prefix)
    options = {"model": "transformer", "steps": 2, "learning_rate": 1e-9, "progress": False}
    run = train(corpus, out=tmp_path / "run", init_from=tmp_path / "gpt2", **options)
    ours = {name: parameter.value for name, parameter in run.model.parameters().items()}
    assert_allclose(ours["blocks.1.attention.out.W"], theirs["h.1.attn.c_proj.weight"], atol=1e-6)
    assert_allclose(
        ours["embedding.W"][END:],
        theirs["wte.weight"][[0, *range(-1, -len(run.vocabulary) + 2, -1)]],
        atol=1e-6,
    )
    (tmp_path / "gpt2" / "model.safetensors").unlink()
    assert "published weights" in command("evaluate", run.path).err
    further = train(corpus, out=tmp_path / "further", init_from=run.path, **options)
    assert further.architecture == run.architecture


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"model_type": "llama"}, "model_type"),
        ({"activation_function": "relu"}, "activation_function"),
        ({"n_embd": 6}, "sizes in its config"),
        ({"n_layer": 3}, "no entry"),
        ({"n_layer": 10**9}, "--layers"),
        ({"n_head": None}, "config.json"),
    ],
)
def test_another_shape_is_refused(config, message, corpus, tmp_path, refusal):
    write_gpt2(tmp_path / "gpt2", **config)
    assert message in refusal(*arguments(corpus, tmp_path / "gpt2"))


@pytest.mark.parametrize("name", ["model.safetensors", "vocab.json", "config.json"])
def test_a_cut_file_is_named(name, corpus, tmp_path, refusal):
    write_gpt2(folder := tmp_path / "gpt2")
    (folder / name).write_bytes((folder / name).read_bytes()[:50])
    assert f"{name} is cut or damaged" in refusal(*arguments(corpus, folder))


def test_a_pickle_is_never_opened(corpus, tmp_path, refusal):
    write_gpt2(folder := tmp_path / "gpt2")
    (folder / "model.safetensors").rename(folder / "pytorch_model.bin")
    assert "never opened" in refusal(*arguments(corpus, folder))


def test_options_that_do_not_fit(corpus, tmp_path, refusal):
    write_gpt2(folder := tmp_path / "gpt2")
    assert "--embed 8, not 16" in refusal(*arguments(corpus, folder, "--embed=16"))
    assert "--model transformer" in refusal(*arguments(corpus, folder, "--model=hred"))


def test_with_no_network_or_no_package_it_says_what_to_do(corpus, monkeypatch, refusal):
    def offline(*_, **__):
        raise OSError

    monkeypatch.setattr(huggingface_hub, "snapshot_download", offline)
    assert "Bring that folder" in refusal(*arguments(corpus, "distilbert/distilgpt2"))
    monkeypatch.chdir(corpus.parent)
    (corpus.parent / "runs").mkdir()
    assert "no such folder" in refusal(*arguments(corpus, "runs/typo"))
    monkeypatch.setitem(sys.modules, "safetensors", None)
    assert "pip install" in refusal(*arguments(corpus, "distilbert/distilgpt2"))
