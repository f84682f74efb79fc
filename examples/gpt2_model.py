"""GPT-2, with the weights of a Hugging Face model or of a folder like one."""

import functools
import json
from pathlib import Path
from typing import Any

import grilly_nn as nn
import grilly_nn.functional as F

# What a config.json may leave out.
DEFAULTS = {
    "vocab_size": 50257, "n_positions": 1024, "n_embd": 768, "n_layer": 12, "n_head": 12,
    "n_inner": None, "activation_function": "gelu_new", "layer_norm_epsilon": 1e-5,
    "embd_pdrop": 0.1, "attn_pdrop": 0.1, "resid_pdrop": 0.1, "eos_token_id": 50256,
    "scale_attn_weights": True, "scale_attn_by_inverse_layer_idx": False,
    "tie_word_embeddings": True,
}  # fmt: skip
ALIASES = {
    "hidden_size": "n_embd",
    "max_position_embeddings": "n_positions",
    "num_attention_heads": "n_head",
    "num_hidden_layers": "n_layer",
}
# Keys that ask for another network if they are set.
REFUSED = ("auto_map", "pruned_heads", "quantization_config")
tanh_gelu = functools.partial(F.gelu, approximate="tanh")
ACTIVATIONS: dict[str, Any] = {
    "gelu_new": tanh_gelu, "gelu_fast": tanh_gelu, "gelu_pytorch_tanh": tanh_gelu,
    "gelu": F.gelu, "relu": F.relu, "silu": F.silu, "swish": F.silu, "tanh": nn.tanh,
}  # fmt: skip


def completed(config: dict[str, Any]) -> dict[str, Any]:
    """Return every setting, or raise if `config` describes what this file does not compute."""
    config = DEFAULTS | config | {ALIASES[key]: config[key] for key in ALIASES.keys() & config}
    unsupported = {
        "model_type": config.get("model_type") != "gpt2",
        "activation_function": config["activation_function"] not in ACTIVATIONS,
        "is_causal": config.get("is_causal") is False,
        **{key: bool(config.get(key)) for key in REFUSED},
    }
    for key, is_unsupported in unsupported.items():
        if is_unsupported:
            raise ValueError(f"this is not a plain GPT-2: its {key} is {config.get(key)!r}")
    return config


class Cache:
    """One layer's keys and values for the tokens so far."""

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self.length = 0
        self._pairs: nn.Tensor | None = None

    def extend(self, pairs: nn.Tensor) -> nn.Tensor:
        """Add (2, batch, heads, tokens, width), and return all that it holds."""
        if self.length + pairs.shape[3] > self.capacity:
            raise ValueError(f"the cache holds only {self.capacity} tokens")
        if self._pairs is None:
            self._pairs = pairs.new_empty((*pairs.shape[:3], self.capacity, pairs.shape[4]))
        start, self.length = self.length, self.length + pairs.shape[3]
        self._pairs[..., start : self.length, :] = pairs
        return self._pairs[..., : self.length, :]


class Block(nn.Module):
    def __init__(self, config: dict[str, Any], place: int) -> None:
        super().__init__()
        width, epsilon = config["n_embd"], config["layer_norm_epsilon"]
        inner = config["n_inner"] or 4 * width
        self.heads, self.activation = config["n_head"], ACTIVATIONS[config["activation_function"]]
        self.scale = (width // self.heads) ** -0.5 if config["scale_attn_weights"] else 1.0
        if config["scale_attn_by_inverse_layer_idx"]:
            self.scale /= place + 1
        self.attention_dropout, self.drop = config["attn_pdrop"], nn.Dropout(config["resid_pdrop"])
        self.ln_1, self.ln_2 = nn.LayerNorm(width, epsilon), nn.LayerNorm(width, epsilon)
        self.attn = nn.ModuleDict(
            {"c_attn": nn.Linear(width, 3 * width), "c_proj": nn.Linear(width, width)}
        )
        self.mlp = nn.ModuleDict(
            {"c_fc": nn.Linear(width, inner), "c_proj": nn.Linear(inner, width)}
        )

    def forward(self, x: nn.Tensor, cache: Cache | None) -> nn.Tensor:
        parts = self.attn["c_attn"](self.ln_1(x)).unflatten(-1, (3, self.heads, -1))
        parts = parts.permute(2, 0, 3, 1, 4)
        key, value = parts[1:] if cache is None else cache.extend(parts[1:])
        # is_causal would line the queries up with the first keys, and they belong to the last.
        count, start = x.shape[1], key.shape[2] - x.shape[1]
        mask = (
            x.new_ones((count, start + count)).tril(start).bool() if start and count > 1 else None
        )
        dropout = self.attention_dropout if self.training else 0.0
        mixed = F.scaled_dot_product_attention(
            parts[0], key, value, mask, dropout, is_causal=not start, scale=self.scale
        )
        x = x + self.drop(self.attn["c_proj"](mixed.transpose(1, 2).flatten(2)))
        hidden = self.activation(self.mlp["c_fc"](self.ln_2(x)))
        result: nn.Tensor = x + self.drop(self.mlp["c_proj"](hidden))
        return result


class GPT2(nn.Module):
    """It starts in evaluation mode, without dropout."""

    def __init__(self, config: dict[str, Any]) -> None:
        super().__init__()
        config = completed(config)
        width, words, ends = config["n_embd"], config["vocab_size"], config["eos_token_id"]
        self.ends_of_text = ends if isinstance(ends, list) else [ends]
        self.wte = nn.Embedding(words, width)
        self.wpe = nn.Embedding(config["n_positions"], width)
        self.drop = nn.Dropout(config["embd_pdrop"])
        self.h = nn.ModuleList(Block(config, place) for place in range(config["n_layer"]))
        self.ln_f = nn.LayerNorm(width, config["layer_norm_epsilon"])
        self.lm_head = None if config["tie_word_embeddings"] else nn.Linear(width, words, False)
        self.eval()

    def forward(self, tokens: nn.Tensor, caches: list[Cache] | None = None) -> nn.Tensor:
        """Return the logits of the token after each of `tokens`, which is (batch, length)."""
        start = caches[0].length if caches else 0
        if (stop := start + tokens.shape[1]) > self.wpe.num_embeddings:
            raise ValueError(f"{stop} tokens do not fit {self.wpe.num_embeddings} positions")
        x = self.drop(self.wte(tokens) + self.wpe.weight[start:stop])
        for place, block in enumerate(self.h):
            x = block(x, caches[place] if caches else None)
        head = self.wte if self.lm_head is None else self.lm_head
        return F.linear(self.ln_f(x), head.weight)

    def generate(self, prompt: list[int], count: int) -> list[int]:
        """Return `prompt` and up to `count` more tokens, each the likeliest."""
        if not 0 < len(prompt) <= self.wpe.num_embeddings - count:
            raise ValueError(
                f"the prompt must not be empty, and with the {count} new tokens it must fit"
                f" {self.wpe.num_embeddings}; it has {len(prompt)}"
            )
        caches = [Cache(len(prompt) + count) for _ in self.h]
        tokens, latest = list(prompt), nn.tensor([prompt])
        with nn.no_grad():
            for _ in range(count):
                latest = self(latest, caches)[:, -1:].argmax(-1)
                tokens.append(int(latest))
                if tokens[-1] in self.ends_of_text:
                    break
        return tokens


def locate(name: str, file: str) -> Path:
    """Return a file of the model `name`: a folder, or else a name on Hugging Face."""
    if Path(name).is_dir():
        return Path(name, file)
    from huggingface_hub import hf_hub_download

    return Path(hf_hub_download(name, file))


def load(name: str) -> GPT2:
    config = completed(json.loads(locate(name, "config.json").read_bytes()))
    stored = nn.load(locate(name, "model.safetensors"))
    stored = {key.removeprefix("transformer."): value for key, value in stored.items()}
    if (head := stored.get("lm_head.weight")) is not None and config["tie_word_embeddings"]:
        # Either name may stand for tied weights. As in transformers, two that differ stay apart.
        config["tie_word_embeddings"] = nn.equal(stored.setdefault("wte.weight", head), head)
    model = GPT2(config)
    if missing := [key for key in model.state_dict() if key not in stored]:
        raise ValueError(f"the weights of {name} lack {missing[0]}, which its config.json needs")
    # These checkpoints hold a linear layer's weight as (in, out).
    model.load_state_dict(
        {
            key: stored[key].T if ".c_" in key and key.endswith("weight") else stored[key]
            for key in model.state_dict()
        }
    )
    return model
