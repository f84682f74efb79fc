"""Choosing among experts, and combining what they return."""

from typing import Any

import grilly_nn.init as init
from grilly_nn._runtime._naming import public
from grilly_nn._tensor.creation import empty
from grilly_nn._tensor.tensor import Parameter, Tensor
from grilly_nn.functional._gumbel import checked_temperature, gumbel_softmax_router
from grilly_nn.modules._checks import check_counts, shaped
from grilly_nn.modules._linear import Linear
from grilly_nn.modules._module import Module


@public("grilly_nn")
class DomainPredictor(Module):
    """Probabilities (..., num_domains): the softmax of an affine map of (..., embed_dim).

    >>> nn.DomainPredictor(8, 3)(nn.randn(2, 8)).shape
    (2, 3)
    """

    def __init__(
        self, embed_dim: int, num_domains: int, device: Any = None, dtype: Any = None
    ) -> None:
        super().__init__()
        check_counts(self, embed_dim=embed_dim, num_domains=num_domains)
        self.embed_dim, self.num_domains = embed_dim, num_domains
        self.proj = Linear(embed_dim, num_domains, device=device, dtype=dtype)

    def forward(self, input: Any) -> Tensor:
        x = shaped(self, "input", input, self.proj.weight, ..., self.embed_dim)
        result: Tensor = self.proj(x).softmax(-1)
        return result


@public("grilly_nn")
class DomainRouter(Module):
    """Scores (..., num_experts): domain probabilities times `weight`, (num_domains, num_experts).

    The scores are not normalised and may be negative. The probabilities are those that its
    `predictor` finds for (..., embed_dim), unless they are given in place of that input.

    >>> router = nn.DomainRouter(8, num_domains=3, num_experts=4)
    >>> router(nn.randn(2, 8)).shape, router(probabilities=nn.eye(3)).shape
    ((2, 4), (3, 4))
    """

    def __init__(
        self,
        embed_dim: int,
        num_domains: int,
        num_experts: int,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__()
        check_counts(self, embed_dim=embed_dim, num_domains=num_domains, num_experts=num_experts)
        self.embed_dim, self.num_domains, self.num_experts = embed_dim, num_domains, num_experts
        self.predictor = DomainPredictor(embed_dim, num_domains, device, dtype)
        self.weight = Parameter(empty(num_domains, num_experts, device=device, dtype=dtype))
        init.xavier_uniform_(self.weight)

    def forward(self, input: Any = None, *, probabilities: Any = None) -> Tensor:
        if (input is None) == (probabilities is None):
            raise TypeError("DomainRouter: give either an input or probabilities")
        if probabilities is None:
            x = shaped(self, "input", input, self.weight, ..., self.embed_dim)
            probabilities = self.predictor(x)
        shares = shaped(self, "probabilities", probabilities, self.weight, ..., self.num_domains)
        return shares @ self.weight

    def extra_repr(self) -> str:
        return f"num_experts={self.num_experts}"


@public("grilly_nn")
class ExpertCombiner(Module):
    """Weighs each expert's output, lays them end to end, and maps that affinely to `output_dim`.

    >>> nn.ExpertCombiner(6, 3, 4)(nn.randn(2, 3, 6), nn.rand(2, 3)).shape
    (2, 4)
    """

    def __init__(
        self,
        expert_dim: int,
        num_experts: int,
        output_dim: int,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__()
        check_counts(self, expert_dim=expert_dim, num_experts=num_experts, output_dim=output_dim)
        self.expert_dim, self.num_experts, self.output_dim = expert_dim, num_experts, output_dim
        self.proj = Linear(num_experts * expert_dim, output_dim, device=device, dtype=dtype)

    def forward(self, outputs: Any, weights: Any) -> Tensor:
        """From `outputs` (..., num_experts, expert_dim) and `weights` (..., num_experts)."""
        like = self.proj.weight
        outputs = shaped(self, "outputs", outputs, like, ..., self.num_experts, self.expert_dim)
        weights = shaped(self, "weights", weights, like, *outputs.shape[:-1])
        result: Tensor = self.proj((outputs * weights[..., None]).flatten(-2))
        return result


@public("grilly_nn")
class GumbelSoftmaxRouter(Module):
    """Weights for logits (..., experts): a `functional.gumbel_softmax` sample in training mode,
    and one-hot at the largest logit in evaluation.

    To anneal within `grilly.jit`, give a tensor as `temperature` and change it in place.

    >>> nn.GumbelSoftmaxRouter(hard=True)(nn.randn(2, 4)).sum(-1).tolist()
    [1.0, 1.0]
    """

    def __init__(self, temperature: Any = 1.0, hard: bool = False) -> None:
        super().__init__()
        temperature = checked_temperature("GumbelSoftmaxRouter", temperature)
        if isinstance(temperature, Tensor) and not isinstance(temperature, Parameter):
            self.register_buffer("temperature", temperature)
        else:
            self.temperature = temperature
        self.hard = hard

    def forward(self, logits: Any) -> Tensor:
        return gumbel_softmax_router(logits, self.temperature, self.hard, self.training)

    def extra_repr(self) -> str:
        shown = "a tensor" if isinstance(self.temperature, Tensor) else self.temperature
        return f"temperature={shown}, hard={self.hard}"
