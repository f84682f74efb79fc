"""Runs public PyTorch programs unedited with `grilly run --torch`; their losses must fall.

Give it checkouts of karpathy/nanoGPT, karpathy/minGPT and pytorch/examples. Each runs in a copy, on
text and images that are made here. `mnist`, `vae` and `dcgan` need torchvision.
"""

import argparse
import math
import pickle
import re
import shlex
import shutil
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np

_WORDS = ("O God,", "the king", "a fool", "my lord"), ("sees", "hears", "loves"), ("me !", "you .")
# The last losses must be at most this share of the first.
_FALL = 0.9


def _text(lines: int, seed: int = 0) -> str:
    choose = np.random.default_rng(seed).choice
    return "".join(" ".join(map(choose, _WORDS)) + "\n" for _ in range(lines))


def _tokens(folder: Path) -> None:
    (data := folder / "data" / "made").mkdir(parents=True)
    letters, tokens = np.unique(list(_text(2000)), return_inverse=True)
    for part in ("train", "val"):
        tokens.astype(np.uint16).tofile(data / f"{part}.bin")
    (data / "meta.pkl").write_bytes(pickle.dumps({"vocab_size": len(letters)}))


def _letters(folder: Path) -> None:
    (folder / "input.txt").write_text(_text(2000))


def _corpus(folder: Path) -> None:
    (folder / "made").mkdir()
    for seed, (part, lines) in enumerate({"train": 400, "valid": 30, "test": 30}.items()):
        (folder / "made" / f"{part}.txt").write_text(_text(lines, seed))


def _digits(folder: Path) -> None:
    """MNIST's files, with a noisy pattern of blocks for each class."""
    (raw := folder.parent / "data" / "MNIST" / "raw").mkdir(parents=True)
    (folder / "results").mkdir(exist_ok=True)
    generator = np.random.default_rng(0)
    patterns = np.kron(generator.random((10, 7, 7)) < 0.3, np.full((4, 4), 200))
    for part, count in (("train", 640), ("t10k", 32)):
        labels = generator.integers(10, size=count, dtype=np.uint8)
        images = (patterns[labels] + generator.integers(40, size=(count, 28, 28))).astype(np.uint8)
        for name, data in (("images-idx3", images), ("labels-idx1", labels)):
            header = struct.pack(f">{data.ndim + 1}i", 0x800 + data.ndim, *data.shape)
            (raw / f"{part}-{name}-ubyte").write_bytes(header + data.tobytes())


class Program(NamedTuple):
    checkout: str
    folder: str
    make_data: Callable[[Path], None] | None
    commands: Sequence[str]  # all must succeed, and their losses count as one series
    loss: str = r"[Ll]oss:? +([-+.\w]+)"


_NANO = (
    "train.py --dataset=made --n_layer=2 --n_head=2 --n_embd=32 --block_size=16 --batch_size=8"
    " --gradient_accumulation_steps=2 --eval_iters=2 --eval_interval=20 --warmup_iters=2"
    " --learning_rate=0.01 --device={device}"
)
_SIZES = "--model.model_type=None --model.n_layer=2 --model.n_head=2 --model.n_embd=32"
_MIN = f"{_SIZES} --trainer.max_iters=41 --trainer.batch_size=16 --trainer.learning_rate=0.005"
_WORD = "main.py --data=made --accel --emsize=16 --nhid=16 --epochs=3 --bptt=8 --log-interval=4"
_GENERATE = "generate.py --data=made --accel --words=5"
_GAN = "--dataset=mnist --dataroot=../data --accel --batchSize=32 --ngf=4 --ndf=4 --manualSeed=1"

PROGRAMS = {
    "nanoGPT": Program(
        "nanogpt",
        ".",
        _tokens,
        [f"{_NANO} --max_iters=20", f"{_NANO} --max_iters=30 --init_from=resume"],
    ),
    "minGPT-chargpt": Program(
        "mingpt", ".", _letters, [f"-m projects.chargpt.chargpt {_MIN} --data.block_size=16"]
    ),
    "minGPT-adder": Program(
        "mingpt", ".", None, [f"-m projects.adder.adder {_MIN} --data.ndigit=1"]
    ),
    "mnist": Program(
        "examples",
        "mnist",
        _digits,
        ["main.py --epochs=1 --batch-size=32 --log-interval=2 --save-model"],
    ),
    "vae": Program(
        "examples", "vae", _digits, ["main.py --epochs=2 --batch-size=32 --log-interval=4"]
    ),
    # The two networks work against each other, so this follows the discriminator's first epoch.
    "dcgan": Program(
        "examples", "dcgan", _digits, [f"main.py {_GAN} --niter=1 --lr=0.001"], r"Loss_D: (\S+)"
    ),
    "word_language_model-LSTM": Program(
        "examples", "word_language_model", _corpus, [f"{_WORD} --lr=5", _GENERATE]
    ),
    "word_language_model-Transformer": Program(
        "examples",
        "word_language_model",
        _corpus,
        [f"{_WORD} --model=Transformer --use-optimizer --lr=0.01", _GENERATE],
    ),
    "time_sequence_prediction": Program(
        "examples",
        "time_sequence_prediction",
        None,
        ["generate_sine_wave.py", "train.py --steps=1"],
        r"(?m)^loss: (\S+)",
    ),
}


def _output(program: Program, options: argparse.Namespace) -> str:
    launcher = [] if options.pytorch else ["-m", "grilly", "run", "--torch"]
    with tempfile.TemporaryDirectory() as temporary:
        source, folder = (
            getattr(options, program.checkout) / program.folder,
            Path(temporary, "copy"),
        )
        shutil.copytree(source, folder, ignore=shutil.ignore_patterns(".git"))
        if program.make_data:
            program.make_data(folder)
        return "".join(
            subprocess.run(
                [sys.executable, *launcher, *shlex.split(command.format(device=options.device))],
                cwd=folder,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                check=True,
                timeout=options.timeout,
            ).stdout.decode(errors="replace")
            for command in program.commands
        )


def falls(losses: Sequence[float]) -> bool:
    """Whether all are finite, and the last quarter lies clearly below the first loss."""
    last = losses[len(losses) * 3 // 4 :]
    is_finite = len(losses) > 1 and all(map(math.isfinite, losses))
    return is_finite and sum(last) / len(last) <= _FALL * losses[0]


def _passes(name: str, options: argparse.Namespace) -> bool:
    start, program = time.perf_counter(), PROGRAMS[name]
    try:
        output = _output(program, options)
    except (subprocess.CalledProcessError, subprocess.TimeoutExpired) as error:
        ending = (error.output or b"")[-2000:].decode(errors="replace")
        print(f"FAILS  {name}: {error}\n{ending}", flush=True)
        return False
    losses = [float(found.rstrip(",")) for found in re.findall(program.loss, output)]
    ends = f"{losses[0]:.4g} to {losses[-1]:.4g}" if losses else "not printed"
    verdict, seconds = "passes" if falls(losses) else "FAILS ", time.perf_counter() - start
    print(f"{verdict} {name}: loss {ends}, in {seconds:.0f} s", flush=True)
    if options.verbose:
        print(output, flush=True)
    return falls(losses)


def main(arguments: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(prog="./dev conformance scripts", description=__doc__)
    add = parser.add_argument
    for checkout in ("nanogpt", "mingpt", "examples"):
        add(f"--{checkout}", type=Path, metavar="CHECKOUT")
    add("--only", default="", metavar="REGEX", help=f"among {', '.join(PROGRAMS)}")
    add("--device", default="cuda", help="for nanoGPT, which does not look for one")
    add("--pytorch", action="store_true", help="run them on PyTorch instead, to compare")
    add("--processes", type=int, default=1, metavar="N")
    add("--timeout", type=float, default=1800, metavar="SECONDS", help="for each command")
    add("--verbose", action="store_true", help="show the programs' output")
    options = parser.parse_args(arguments)
    names = [
        name
        for name, program in PROGRAMS.items()
        if getattr(options, program.checkout) and re.search(options.only, name)
    ]
    if not names:
        parser.error("no program is chosen; name a checkout")
    for name in names:
        if not (
            folder := getattr(options, PROGRAMS[name].checkout) / PROGRAMS[name].folder
        ).is_dir():
            parser.error(f"there is no folder {folder}")
    with ThreadPoolExecutor(options.processes) as pool:
        passed = sum(pool.map(lambda name: _passes(name, options), names))
    print(f"{passed} of {len(names)} pass")
    return int(passed < len(names))
