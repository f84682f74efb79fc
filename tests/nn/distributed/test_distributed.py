"""grilly_nn.distributed, with processes on this machine. They run rank_programs.py."""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
import rank_programs

import grilly_nn as nn
import grilly_nn.distributed as dist
from grilly_nn.autograd._callbacks import after_backward
from support import run_python

TESTS = Path(__file__).parents[2]
# The launcher and MPI's two transports keep to loopback and shared memory.
LOCAL_LAUNCH = ["-launcher", "fork", "-hosts", "127.0.0.1", "-localhost", "127.0.0.1"]
LOCAL_TRANSPORT = {"UCX_TLS": "self,sm", "FI_PROVIDER": "tcp", "FI_TCP_IFACE": "lo"}


def launch(*arguments, ranks=2, folder=None):
    """Returns the exit status and the output. A job that hangs ends with a timeout's status."""
    mpiexec = shutil.which("mpiexec", path=sysconfig.get_path("scripts"))
    assert mpiexec, "the mpich package is not installed"
    path = os.pathsep.join([str(TESTS), *filter(None, [os.environ.get("PYTHONPATH")])])
    done = subprocess.run(
        [mpiexec, *LOCAL_LAUNCH, "-n", str(ranks), sys.executable, *arguments],
        env=os.environ | LOCAL_TRANSPORT | {"PYTHONPATH": path, "MPIEXEC_TIMEOUT": "500"},
        cwd=folder,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=600,
    )
    assert "TIMED OUT" not in done.stdout.upper(), done.stdout
    assert "grilly: validation:" not in done.stdout, done.stdout
    return done.returncode, done.stdout


def test_ranks_agree_with_one_process(request, tmp_path):
    """`--full-size` runs every program in shaders, and with three ranks too."""
    full_size = request.config.getoption("--full-size")
    names = ["gpu", *(it.__name__ for it in rank_programs.NEEDING_A_GPU)]
    names += ["gpu" if full_size else "cpu", *(it.__name__ for it in rank_programs.ON_ANY_DEVICE)]
    for ranks in (2, 3) if full_size else (2,):
        status, output = launch(rank_programs.__file__, *names, ranks=ranks, folder=tmp_path)
        assert status == 0, output
        assert output.count(" passed ") == ranks * len(names)


@pytest.mark.parametrize(
    ("program", "message"),
    [
        ("one_rank_raises", "rank 1 ends all ranks, after KeyError('no such sample')"),
        ("one_rank_has_fewer_batches", "rank 1 has left the group"),
        ("the_ranks_call_different_collectives", "; rank 1 is in all_reduce (SUM) of 3 float32"),
        ("one_rank_stalls", "barrier: rank 0 has waited"),
    ],
)
def test_a_fault_ends_every_rank(program, message):
    status, output = launch(rank_programs.__file__, "cpu", program)
    assert status != 0
    assert message in output


@pytest.mark.parametrize(
    ("fault", "seconds", "message"),
    [("1 / 0", 3600, "before they join, after ZeroDivisionError"), ("sys.exit()", 0.5, "Timeout")],
)
def test_a_rank_that_never_joins_ends_the_others(fault, seconds, message):
    program = f"""if True:
        import datetime, os, sys, grilly_nn.distributed as dist
        if os.environ["PMI_RANK"] == "1":
            {fault}
        dist.init_process_group(timeout=datetime.timedelta(seconds={seconds}))
    """
    status, output = launch("-c", program)
    assert status != 0
    assert message in output


def test_without_a_group():
    assert dist.is_available() and not dist.is_initialized()
    for call in (dist.get_rank, dist.barrier, lambda: dist.DistributedSampler([1])):
        with pytest.raises(ValueError, match="call init_process_group first"):
            call()
    with pytest.raises(ValueError, match="unknown backend"):
        dist.init_process_group("xla")
    with pytest.raises(TypeError, match="must be a timedelta"):
        dist.init_process_group(timeout=5)


def test_without_mpi4py(monkeypatch):
    monkeypatch.setitem(sys.modules, "mpi4py.MPI", None)
    with pytest.raises(ImportError, match="extra `mpi`"):
        dist.init_process_group()


def test_a_lone_process_is_one_rank_unless_another_launcher_started_it():
    run_python(
        """
        import os, sys, pytest
        import grilly_nn as nn, grilly_nn.distributed as dist
        assert not {"mpi4py", "dask", "distributed"} & set(sys.modules)
        dist.init_process_group()
        dist.all_reduce(x := nn.tensor([2.5], device="cpu"))
        assert (dist.get_rank(), dist.get_world_size(), x.item()) == (0, 1, 2.5)
        dist.destroy_process_group()
        os.environ["SLURM_STEP_NUM_TASKS"] = "4"
        with pytest.raises(RuntimeError, match="srun started 4 tasks, but MPI sees one"):
            dist.init_process_group()
        dist.init_process_group(world_size=1)
        dist.destroy_process_group()
        os.environ["WORLD_SIZE"] = "2"
        with pytest.raises(RuntimeError, match="WORLD_SIZE is 2, but MPI sees one process"):
            dist.init_process_group()
        """,
        **LOCAL_TRANSPORT,
    )


def test_set_device_chooses_the_default(mode):
    nn.cuda.set_device(nn.cuda.device_count() - 1)
    assert nn.ones(1).device.index == nn.cuda.current_device() == nn.cuda.device_count() - 1
    with pytest.raises(RuntimeError, match="no device 'cuda:99'"):
        nn.cuda.set_device(99)
    with pytest.raises(ValueError, match="expected a GPU"):
        nn.cuda.set_device("cpu")


def test_after_backward_waits_for_the_outermost_success(fused):
    x, events = nn.ones(2, requires_grad=True), []

    def note():
        events.append(x.grad.tolist())

    def nested(grad):
        after_backward(note)
        with nn.enable_grad():
            (x * 3).sum().backward()
        after_backward(note)

    (y := x * 2).register_hook(nested)
    with y.register_hook(lambda grad: 1 / 0), pytest.raises(ZeroDivisionError):
        y.sum().backward(retain_graph=True)
    nn.autograd.grad(y.sum(), x, retain_graph=True)
    x.grad = None
    y.sum().backward()
    assert events == [[5, 5]]
