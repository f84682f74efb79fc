"""Generate text with GPT-2, after fine-tuning it on a text file with LoRA if one is given."""

import argparse
from collections.abc import Sequence
from pathlib import Path

import grilly_nn as nn
from examples import gpt2_model
from examples.decoder import next_token_loss, windows
from examples.training import plot_losses, positive, train


def fine_tune(model: gpt2_model.GPT2, tokens: list[int], options: argparse.Namespace) -> None:
    """Train adapters on the attention's inputs, save them, and merge them into the model."""
    if not options.context < len(tokens) or options.context > model.wpe.num_embeddings:
        raise ValueError(
            f"--context must fit the model, and be below the text's {len(tokens)} tokens"
        )
    nn.manual_seed(0)
    adapters = nn.apply_lora(model, nn.LoRAConfig(target_modules=("c_attn",)))
    batches = windows(nn.tensor(tokens), options.batch, options.context, options.steps)
    losses = train(model, lambda x: next_token_loss(model, x), batches, options.steps, 2e-3)
    print(f"Loss {losses[0]:.2f} at first, {losses[-1]:.2f} at last")
    plot_losses(losses, f"LoRA on {options.tune.name}", options.output / "gpt2-lora.png")
    adapters.save_adapters(options.output / "gpt2-lora.safetensors")
    adapters.merge_weights()


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m examples.gpt2", description=__doc__)
    parser.add_argument("prompt", nargs="?", default="The best way to learn is")
    parser.add_argument("--model", default="distilbert/distilgpt2", help="a name or a folder")
    parser.add_argument("--tokens", type=positive, default=40, help="how many to generate")
    parser.add_argument("--tune", type=Path, metavar="FILE", help="UTF-8 text to learn from")
    parser.add_argument("--steps", type=positive, default=200)
    parser.add_argument("--batch", type=positive, default=4)
    parser.add_argument("--context", type=positive, default=128)
    parser.add_argument("--output", type=Path, default=Path("demo-output"), metavar="DIR")
    options = parser.parse_args(arguments)
    try:
        from tokenizers import Tokenizer

        text = options.tune.read_text("utf-8-sig") if options.tune else None
        vocabulary = gpt2_model.locate(options.model, "tokenizer.json").read_text("utf-8")
        tokenizer, model = Tokenizer.from_str(vocabulary), gpt2_model.load(options.model)
        tokenizer.no_truncation()
        tokenizer.no_padding()
        if text is not None:
            fine_tune(model, tokenizer.encode(text).ids, options)
        print(
            tokenizer.decode(model.generate(tokenizer.encode(options.prompt).ids, options.tokens))
        )
    except ImportError as error:
        parser.error(f"{error}; install the extra: pip install '.[gpt2,examples]'")
    except (OSError, ValueError) as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
