"""Fine-tune a pretrained language model on a text file, with PyTorch and transformers, on any GPU.

Only the import of `grilly_nn.torch_device` and the name of the device are Grilly's.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path

from examples.training import positive


def fine_tune(text: str, options: argparse.Namespace) -> None:
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    import grilly_nn.torch_device  # noqa: F401

    torch.manual_seed(0)
    tokenizer = AutoTokenizer.from_pretrained(options.model)
    tokens = torch.tensor(tokenizer(text, verbose=False).input_ids, device="grilly")
    if len(tokens) < options.context:
        raise ValueError(f"the text has {len(tokens)} tokens, which is fewer than --context")
    windows = tokens.unfold(0, options.context, 1)
    model = AutoModelForCausalLM.from_pretrained(options.model, dtype=torch.float32).to("grilly")
    optimizer = torch.optim.AdamW(model.train().parameters(), lr=1e-4)
    for step in range(1, options.steps + 1):
        batch = windows[torch.randint(len(windows), (options.batch,))]
        loss = model(batch, labels=batch).loss
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        if step in (1, options.steps) or step % 10 == 0:
            print(f"Step {step}: loss {loss.item():.3f}")
    model.save_pretrained(options.output)
    tokenizer.save_pretrained(options.output)
    print(tokenizer.decode(model.eval().generate(tokens[None, :4], max_new_tokens=20)[0]))


def main(arguments: Sequence[str] | None = None) -> None:
    name = "python -m examples.fine_tune_transformers"
    parser = argparse.ArgumentParser(prog=name, description=__doc__)
    parser.add_argument("text", type=Path, help="UTF-8 text to learn from")
    parser.add_argument("--model", default="distilbert/distilgpt2", help="a name or a folder")
    parser.add_argument("--steps", type=positive, default=100)
    parser.add_argument("--batch", type=positive, default=8)
    parser.add_argument("--context", type=positive, default=128)
    parser.add_argument("--output", type=Path, default=Path("demo-output/tuned"), metavar="DIR")
    options = parser.parse_args(arguments)
    try:
        fine_tune(options.text.read_text("utf-8-sig"), options)
    except ImportError as error:
        parser.error(f"{error}; pip install '.[torch,examples]' transformers")
    except (OSError, ValueError) as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
