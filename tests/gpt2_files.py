"""A tiny model in the layout of GPT-2's published files."""

import json

import numpy as np
from safetensors.numpy import save_file

from minivhred.corpus import Subwords

E, BLOCK = (
    8,
    {"attn.c_attn": (1, 3), "attn.c_proj": (1, 1), "mlp.c_fc": (1, 4), "mlp.c_proj": (4, 1)},
)


def write_gpt2(folder, prefix="transformer.", **config):
    folder.mkdir()
    tokenizer = Subwords().learn([["do you like cats ?"], ["you like parakeets"]], 270)
    tokens = [*tokenizer.tokens(), "<|endoftext|>"][::-1]  # their order need not be ours
    config = {
        "model_type": "gpt2",
        "n_embd": E,
        "n_head": 2,
        "n_layer": 2,
        "n_positions": 32,
    } | config
    (folder / "config.json").write_text(json.dumps(config), "utf-8")
    (folder / "vocab.json").write_text(json.dumps({x: i for i, x in enumerate(tokens)}), "utf-8")
    (folder / "merges.txt").write_text(
        "\n".join(["#version: 0.2", *tokenizer.learned(), ""]), "utf-8"
    )
    shapes = {"wte.weight": (len(tokens), E), "wpe.weight": (32, E)}
    for norm in ("ln_f", "h.0.ln_1", "h.0.ln_2", "h.1.ln_1", "h.1.ln_2"):
        shapes |= {f"{norm}.weight": E, f"{norm}.bias": E}
    for i in range(2):
        for name, (rows, columns) in BLOCK.items():
            shapes[f"h.{i}.{name}.weight"] = (rows * E, columns * E)
            shapes[f"h.{i}.{name}.bias"] = columns * E
    rng = np.random.default_rng(0)
    weights = {name: rng.normal(0, 0.3, shape).astype(np.float32) for name, shape in shapes.items()}
    save_file({prefix + name: x for name, x in weights.items()}, folder / "model.safetensors")
    return weights
