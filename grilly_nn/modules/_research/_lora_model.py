"""A model's adapters as one collection, to be trained, merged and stored apart from the model."""

import collections
import dataclasses
import os
from collections.abc import Mapping, Sequence
from typing import Any

from grilly_nn._runtime._naming import public
from grilly_nn._tensor.tensor import Parameter, Tensor
from grilly_nn.functional._dropout import checked_probability
from grilly_nn.modules._linear import Linear
from grilly_nn.modules._module import Module
from grilly_nn.modules._research._lora import Adapted, LoRALinear, checked_rank
from grilly_nn.serialization import load, save


@public("grilly_nn")
@dataclasses.dataclass(frozen=True)
class LoRAConfig:
    """The settings of adapters. A target is the last parts of a dotted name, such as "attn.q"."""

    rank: int = 8
    alpha: float = 16.0
    dropout: float = 0.0
    target_modules: Sequence[str] = ("q_proj", "v_proj")

    def __post_init__(self) -> None:
        checked_rank(self.rank)
        checked_probability(self.dropout)
        targets = self.target_modules
        targets = (targets,) if isinstance(targets, str) else tuple(targets)
        object.__setattr__(self, "target_modules", targets)


@public("grilly_nn")
class LoRAModel(Adapted):
    """A named collection of adapters. `collection[name]` is one of them."""

    def __init__(self, config: LoRAConfig | None = None) -> None:
        super().__init__()
        self.config = LoRAConfig() if config is None else config

    def _add(self, name: str, layer: LoRALinear) -> LoRALinear:
        if name in self._modules:
            raise KeyError(f"there is already an adapter named {name!r}")
        # The name may have dots, which add_module refuses, so that the keys are the model's own.
        self._modules[name] = layer
        return layer

    def add_lora_layer(
        self, name: str, in_features: int, out_features: int, base_weights: Any = None
    ) -> LoRALinear:
        """A new `LoRALinear` with the collection's settings, for the caller's model to use."""
        config = self.config
        settings = config.rank, config.alpha, config.dropout
        layer = LoRALinear(in_features, out_features, *settings, base_weights=base_weights)
        return self._add(name, layer.train(self.training))

    def __getitem__(self, name: str) -> LoRALinear:
        layer: LoRALinear = self._modules[name]
        return layer

    def __iter__(self) -> Any:
        return iter(self._modules)

    def __len__(self) -> int:
        return len(self._modules)

    def trainable_parameters(self) -> list[Parameter]:
        """What an optimizer needs."""
        return [parameter for parameter in self.parameters() if parameter.requires_grad]

    def num_parameters(self, only_trainable: bool = False) -> int:
        """The number of elements in the adapted layers' parameters."""
        chosen = self.trainable_parameters() if only_trainable else self.parameters()
        return sum(parameter.numel() for parameter in chosen)

    def adapter_state_dict(self) -> dict[str, Tensor]:
        """The part of `state_dict` that is `lora_A` and `lora_B`."""
        state = self.state_dict()
        return {key: x for key, x in state.items() if key.endswith((".lora_A", ".lora_B"))}

    def load_adapter_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        """Replaces the adapters. Those that were merged are merged again."""
        if odd := sorted(set(state_dict) ^ set(self.adapter_state_dict())):
            raise RuntimeError(f"the adapters differ from this model's in the keys {odd}")
        self.load_state_dict(state_dict, strict=False)

    def save_adapters(self, path: str | os.PathLike[str]) -> None:
        """Writes the settings and the adapters, without base weights. Waits for the device."""
        settings = dataclasses.asdict(self.config)
        save({"config": settings, "adapters": self.adapter_state_dict()}, path)

    def load_adapters(self, path: str | os.PathLike[str]) -> None:
        """Reads a file of `save_adapters` whose rank, alpha and names are this collection's."""
        stored = load(path)
        if not isinstance(stored, Mapping) or set(stored) != {"config", "adapters"}:
            raise ValueError(f"{path} was not written by save_adapters")
        theirs, ours = LoRAConfig(**stored["config"]), self.config
        if (theirs.rank, theirs.alpha) != (ours.rank, ours.alpha):
            raise ValueError(f"{path} holds adapters for {theirs}, not for {ours}")
        self.load_adapter_state_dict(stored["adapters"])


def _targets(model: Module, config: LoRAConfig) -> dict[str, Linear]:
    found: dict[str, Module] = {}
    named = list(model.named_modules(remove_duplicate=False))
    for target in config.target_modules:
        matches = {name: x for name, x in named if name and f".{name}".endswith(f".{target}")}
        if not matches:
            raise ValueError(f"apply_lora: no module is named {target!r}")
        found |= matches
    for name, layer in found.items():
        if type(layer).forward is not Linear.forward:
            raise TypeError(f"apply_lora: {name} is a {type(layer).__name__}, not a Linear")
    return {name: layer for name, layer in named if name in found}


def apply_lora(model: Module, config: LoRAConfig | None = None) -> LoRAModel:
    """Freezes the model and replaces each targeted `Linear` with a `LoRALinear` over its weights.

    The model keeps its outputs and its `state_dict` keys. Returns the collection of the adapters.
    """
    adapters = LoRAModel(config)
    config, targets = adapters.config, _targets(model, adapters.config)
    uses = collections.Counter(id(x) for _, x in model.named_parameters(remove_duplicate=False))
    model.requires_grad_(False)
    made: dict[Linear, LoRALinear] = {}
    for name, layer in targets.items():
        if layer not in made:
            made[layer] = LoRALinear.from_linear(layer, config.rank, config.alpha, config.dropout)
            if uses[id(layer.weight)] > list(targets.values()).count(layer):
                # Merging into a tied weight would change the other layer too.
                made[layer].weight = Parameter(layer.weight.clone(), requires_grad=False)
        model.set_submodule(name, adapters._add(name, made[layer]))
    return adapters
