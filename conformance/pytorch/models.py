"""Runs other people's models, unchanged, on PyTorch's device "grilly" and on its CPU.

A name with a slash is a pretrained model, which is downloaded. Any other is an architecture of
transformers (`hf:bert`), torchvision (`tv:resnet18`) or timm (`timm:convnext_atto`). It gets random
weights, and its gradients and generated tokens are compared too. Set GRILLY_STRICT=1 to forbid
every fallback.
"""

import argparse
import copy
import traceback
from collections.abc import Callable, Sequence
from typing import Any

from conformance.pytorch import architectures

TOLERANCE = 1e-3
# The model, its named inputs, and what to do with both.
Case = tuple[Any, dict[str, Any], Callable[..., Any]]


def _call(model: Any, **inputs: Any) -> Any:
    return model(**inputs)


def _language_model(name: str) -> Case:
    import transformers

    model = transformers.AutoModelForCausalLM.from_pretrained(name, dtype="float32")
    inputs = transformers.AutoTokenizer.from_pretrained(name)("The sea is", return_tensors="pt")
    return model, {**inputs}, lambda it, **x: it.generate(**x, max_new_tokens=6, do_sample=False)


def _encoder(name: str) -> Case:
    import transformers

    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    inputs = tokenizer(["A cat sits on the mat.", "Rain."], padding=True, return_tensors="pt")
    return transformers.AutoModel.from_pretrained(name), {**inputs}, _call


def _classifier(name: str) -> Case:
    import timm
    import torch

    model = timm.create_model(f"hf-hub:{name}", pretrained=True)
    return model, {"x": torch.randn(1, 3, 96, 96)}, _call


def _transcriber(name: str) -> Case:
    import torch
    import transformers

    model = transformers.AutoModelForSpeechSeq2Seq.from_pretrained(name, dtype="float32")
    sound = torch.sin(torch.arange(16000) ** 1.3 / 100).numpy()
    read = transformers.AutoFeatureExtractor.from_pretrained(name)
    inputs = {**read(sound, sampling_rate=16000, return_tensors="pt")}
    inputs["decoder_input_ids"] = torch.tensor([[model.config.decoder_start_token_id, 50259]])
    return model, inputs, lambda it, **x: it(**x).logits


_PRETRAINED = {
    "HuggingFaceTB/SmolLM2-135M-Instruct": _language_model,
    "distilbert/distilgpt2": _language_model,
    "sentence-transformers/all-MiniLM-L6-v2": _encoder,
    "timm/resnet18.a1_in1k": _classifier,
    "openai/whisper-tiny": _transcriber,
}


def _with_tokens(model: Any, **inputs: Any) -> Any:
    """The first output, and what the model generates if it can."""
    output = model(**inputs)[0]
    if not model.can_generate():
        return output
    inputs.pop("decoder_input_ids", None)
    return output, model.generate(**inputs, max_new_tokens=3, do_sample=False)


def _of_transformers(name: str) -> Case:
    model = architectures.small_model(name)
    return model, architectures.inputs_for(model), _with_tokens


def _of_images(library: str, name: str) -> Case:
    import importlib

    import torch

    if library == "timm":
        model = importlib.import_module("timm").create_model(name)
    else:
        options = {"weights_backbone": None} if "_resnet" in name or "_mobilenet" in name else {}
        model = importlib.import_module("torchvision.models").get_model(name, **options)
    shape = (3, 8, 64, 64) if "video" in type(model).__module__ else (3, 224, 224)
    return model, {"x": torch.randn(2, *shape)}, lambda it, x: it(x)


def _outputs(case: Case, device: str, is_trained: bool, compiles: bool) -> list[Any]:
    import torch
    from torch.utils._pytree import tree_leaves

    model, run = copy.deepcopy(case[0]).eval().to(device), case[2]
    if compiles:
        torch.compiler.reset()
        model.compile(backend="grilly")
    with torch.set_grad_enabled(is_trained):
        results = tree_leaves(run(model, **{key: x.to(device) for key, x in case[1].items()}))
    results = [x for x in results if isinstance(x, torch.Tensor)]
    if is_trained:
        seed = torch.randn(results[0].shape, generator=torch.Generator().manual_seed(0))
        results[0].backward(seed.to(device))
        gradients = [torch.zeros_like(x) if x.grad is None else x.grad for x in model.parameters()]
        results.append(torch.cat([x.cpu().flatten() for x in gradients]))
    return [x.detach().cpu() for x in results]


def _errors(name: str, compiles: bool) -> list[float]:
    """The largest differences. Those with random weights are shares of the largest value."""
    import torch

    torch.manual_seed(0)
    library, _, model = name.partition(":")
    if model:
        case = _of_transformers(model) if library == "hf" else _of_images(library, model)
    else:
        case = _PRETRAINED.get(name, _encoder)(name)
    expected = _outputs(case, "cpu", bool(model), False)
    pairs = zip(_outputs(case, "grilly", bool(model), compiles), expected, strict=True)
    return [
        float((ours - theirs).abs().max() / (theirs.abs().max() + 1e-30 if model else 1))
        for ours, theirs in pairs
    ]


def main(arguments: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(prog="./dev conformance torch-models", description=__doc__)
    parser.add_argument("names", nargs="*", default=list(_PRETRAINED))
    parser.add_argument("--compile", action="store_true", help='with backend="grilly"')
    options = parser.parse_args(arguments)
    import grilly_nn.torch_device  # noqa: F401

    failures = 0
    for name in options.names:
        try:
            errors = _errors(name, options.compile)
        except Exception:
            errors, report = [], traceback.format_exc(limit=-4)
        else:
            report = "differs by " + ", ".join(f"{error:.1e}" for error in errors)
        passes = bool(errors) and all(error <= TOLERANCE for error in errors)
        failures += not passes
        print(f"{'pass' if passes else 'FAIL':6}{name}: {report}", flush=True)
    return int(failures > 0)
