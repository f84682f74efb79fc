"""Checks of one SPIR-V module. Each returns what is wrong with it, or nothing."""

import re
import subprocess

from conformance.drivers import toolchain

# SPIRV-Cross gives this attribute only to helper functions that the translation calls.
_UNOPTIMISED = re.compile(r"\[\[clang::optnone\]\] .*?(\w+)\(")


def _run(tool: str, *arguments: str) -> subprocess.CompletedProcess[str]:
    command = [*toolchain.command(toolchain.USR / "bin" / tool), *arguments]
    return subprocess.run(command, capture_output=True, text=True)


def invalidity(module: str) -> str:
    done = _run("spirv-val", "--target-env", "vulkan1.2", module)
    return f"is invalid: {(done.stdout + done.stderr).strip()}" if done.returncode else ""


def fault_in_metal(module: str) -> str:
    done = _run("spirv-cross", "--msl", "--msl-version", "30000", module)
    if done.returncode:
        return f"has no translation to Metal: {done.stderr.strip()}"
    calls = _UNOPTIMISED.findall(done.stdout)
    return f"has unoptimised calls in Metal: {', '.join(calls)}" if calls else ""
