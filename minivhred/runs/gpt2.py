"""Reading GPT-2's published files into our tokenizer and our Transformer. None holds code.

GPT-2's token i has our id i + 3. A turn's START reads as its line break, so that the turns begin
as lines of one text, and END is its <|endoftext|>.
"""

import importlib
import re
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from minivhred.backend import Array
from minivhred.corpus.subwords import Subwords, spelled
from minivhred.errors import InputError
from minivhred.files import read_json, reading
from minivhred.runs.layout import SETTINGS
from minivhred.symbols import END, FIRST_WORD

__all__ = ["GPT2"]

CONFIG, WEIGHTS, VOCABULARY, MERGES = FILES = (
    "config.json",
    "model.safetensors",
    "vocab.json",
    "merges.txt",
)
SHAPE = {  # what our layers compute, as a config may spell it
    "model_type": "gpt2",
    "activation_function": "gelu_new",
    "layer_norm_epsilon": 1e-5,
    "scale_attn_weights": True,
    "scale_attn_by_inverse_layer_idx": False,
    "tie_word_embeddings": True,
}
IN_A_BLOCK = {
    "norm.gain": "ln_1",
    "attention.project.W": "attn.c_attn",
    "attention.out.W": "attn.c_proj",
    "feed_forward.layers.0.gain": "ln_2",
    "feed_forward.layers.1.W": "mlp.c_fc",
    "feed_forward.layers.3.W": "mlp.c_proj",
}
NEVER = -1e4  # the output's bias for the two ids that GPT-2 lacks


@dataclass(frozen=True)
class GPT2:
    folder: Path
    options: dict[str, Any]  # of `train`
    tokenizer: Subwords
    their_ids: list[int]  # for each of ours

    @classmethod
    def open(cls, source: str | Path) -> "GPT2":
        """From a folder, or from a name on the Hugging Face Hub. The weights are not read yet."""
        _optional("safetensors")
        folder = Path(source) if Path(source).is_dir() else _download(str(source))
        with reading(folder / CONFIG):
            config = dict(read_json(folder / CONFIG))
        for key, ours in SHAPE.items():
            if config.get(key, ours) != ours:
                raise InputError(f"{source} is not shaped as GPT-2: its {key} is {config[key]!r}.")
        if missing := [name for name in FILES if not (folder / name).is_file()]:
            raise InputError(
                f"{source} has no {missing[0]}. It needs {', '.join(FILES)}. A pickle, such as "
                "pytorch_model.bin, is never opened, since it can run code."
            )
        with reading(folder / MERGES):
            lines = (folder / MERGES).read_text("utf-8-sig").splitlines()
            merges = [line for line in lines if line.strip() and not line.startswith("#version")]
            tokenizer = Subwords().restore(merges)
        with reading(folder / VOCABULARY):
            ids = read_json(folder / VOCABULARY)
            reserved = ["<|endoftext|>", spelled("\n"), "<|endoftext|>"]
            their_ids = [int(ids[token]) for token in reserved + tokenizer.tokens()]
        with reading(folder / CONFIG):
            options = {
                "tokenizer": tokenizer.mode,
                "vocab_size": len(their_ids) - FIRST_WORD,
                "embed": int(config["n_embd"]),
                "hidden": int(config.get("n_inner") or 4 * config["n_embd"]),
                "layers": int(config["n_layer"]),
                "tied": True,
                "settings": {
                    "heads": int(config["n_head"]),
                    "positions": int(config["n_positions"]),
                },
            }
        return cls(folder, options, tokenizer, their_ids)

    def names(self) -> dict[str, str]:
        """Theirs for each of our parameters, but for the output's bias, which GPT-2 lacks."""
        blocks = range(self.options["layers"])
        layers = {"norm.gain": "ln_f"} | {
            f"blocks.{i}.{ours}": f"h.{i}.{name}"
            for i in blocks
            for ours, name in IN_A_BLOCK.items()
        }
        names = {"embedding.W": "wte.weight", "position.W": "wpe.weight"}
        for ours, theirs in layers.items():
            names |= {ours: f"{theirs}.weight", f"{ours.rpartition('.')[0]}.b": f"{theirs}.bias"}
        return names

    def weights(self) -> dict[str, Array]:
        """By our names. GPT-2 also writes x W, so nothing is transposed."""
        safetensors = _optional("safetensors")
        with reading(self.folder / WEIGHTS):
            try:
                with safetensors.safe_open(self.folder / WEIGHTS, "np") as file:
                    keys = {key.removeprefix("transformer."): key for key in file.keys()}  # noqa: SIM118
                    found = {ours: file.get_tensor(keys[x]) for ours, x in self.names().items()}
            except safetensors.SafetensorError as error:
                raise ValueError(error) from error
            if not all(np.isfinite(x).all() for x in found.values()):
                raise ValueError("it holds something other than finite numbers")
            found["embedding.W"] = found["embedding.W"][self.their_ids]
        return found | {"output.b": np.where(np.arange(len(self.their_ids)) < END, NEVER, 0)}


def is_gpt2(source: str | Path, model: Any) -> bool:
    """Whether --init-from names published weights. runs/typo is a mistyped folder, not a name."""
    path = Path(source)
    if path.exists():
        return (path / CONFIG).is_file() and not (path / SETTINGS).exists()
    is_a_name = re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", path.as_posix()) and not path.parent.exists()
    return bool(is_a_name) and (model == "transformer" or "gpt2" in path.name)


def _download(name: str) -> Path:
    hub = _optional("huggingface_hub")
    try:
        return Path(hub.snapshot_download(Path(name).as_posix(), allow_patterns=list(FILES)))
    except Exception as error:  # each version has its own errors, and those of its HTTP library
        raise InputError(
            f"{name} is no folder here, and could not be fetched from the Hugging Face Hub "
            f"({type(error).__name__}). On a computer with a network, run `hf download {name} "
            f"{' '.join(FILES)} --local-dir DIR`. Bring that folder, and give --init-from DIR."
        ) from error


def _optional(package: str) -> ModuleType:
    try:
        return importlib.import_module(package)
    except ImportError:
        raise InputError(
            f"Published weights need {package}. Run `pip install safetensors huggingface_hub`."
        ) from None
