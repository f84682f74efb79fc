import copy

import numpy as np
import pytest

import grilly
import grilly_nn as nn
from nn_support import assert_close, to_numpy
from support import Runs, running_in, sample

KEYS, VALUES = np.eye(8, dtype="float32"), sample((8, 6))


def sharing(**options):
    writer = nn.MemoryWrite(8, 6, 3, **options)
    return nn.ModuleDict({"write": writer, "read": nn.MemoryRead(8, 6, 3, 0.01).share_bank(writer)})


def fill(writer, rows):
    for row in rows:
        writer(KEYS[row], VALUES[row])


def test_reader_finds_the_newest_entries_of_the_ring(mode):
    bank = sharing()
    fill(bank.write, range(5))
    assert_close(bank.write.values, VALUES[[3, 4, 2]], rtol=0)
    assert_close(bank.read(KEYS[2:4]), VALUES[2:4])
    assert len(list(bank.parameters())) == 2


def test_bank_stays_shared_and_the_ring_goes_on_after_copying_and_loading(fused, tmp_path):
    bank, loaded = sharing(), sharing()
    fill(bank.write, range(2))
    nn.save(bank.state_dict(), tmp_path / "bank")
    loaded.load_state_dict(nn.load(tmp_path / "bank"))
    for other in (loaded, copy.deepcopy(bank), copy.deepcopy(bank).cpu()):
        fill(other.write, [2, 3])
        assert_close(other.read.values, VALUES[[3, 1, 2]], rtol=0)
    assert bank.write.position.item() == 2


@pytest.mark.parametrize("index", [1, np.int64(1), np.array(1), "tensor"])
def test_given_index_leaves_the_ring_alone(fused, index):
    writer = nn.MemoryWrite(8, 6, 3)
    writer(KEYS[:1], VALUES[:1], nn.tensor(1) if isinstance(index, str) else index)
    assert_close(writer.values, VALUES[0] * KEYS[:3, 1:2], rtol=0)
    assert writer.position.item() == 0


def test_replays_advance_the_ring_and_follow_an_index(fused):
    bank, recorded = sharing(), Runs()

    @grilly.jit
    def step(key, value, index=None):
        recorded.note()
        bank.write(key, value, index)
        return bank.read(key)

    for row in range(5):
        assert_close(step(KEYS[row], VALUES[row]), VALUES[row])
    assert_close(bank.read.values, VALUES[[3, 4, 2]], rtol=0)
    for slot in (2, 0):
        step(KEYS[5 + slot], VALUES[5 + slot], nn.tensor(slot))
    assert_close(bank.read.values, VALUES[[5, 4, 7]], rtol=0)
    assert (len(recorded), bank.write.position.item()) == (2, 2)


def test_later_write_disturbs_neither_a_result_nor_backward(mode):
    bank, gradients = sharing(write_mode=1), []
    bank.read.temperature = 1.0
    memory = bank.write(KEYS[0], VALUES[0])
    before = to_numpy(memory[1]).copy()
    for writes in (False, True):
        query = nn.tensor(KEYS[:2], requires_grad=True)
        found = bank.read(query).sum() + memory[1].sum()
        fill(bank.write, [1] * writes)
        gradients.append(nn.autograd.grad(found, [query, *bank.parameters()], retain_graph=True))
    assert_close(*gradients, rtol=0)
    assert_close(memory[1], before, rtol=0)


def test_replacing_clears_a_slot_of_nan():
    with running_in("cpu"):
        writer = nn.MemoryWrite(8, 6, 1)
        writer(KEYS[0], VALUES[0] * np.nan)
        assert_close(writer(KEYS[0], VALUES[0])[1], VALUES[:1], rtol=0)


@pytest.mark.parametrize(
    ("value", "index", "kind", "message"),
    [
        (VALUES[0, :5], None, ValueError, "value must have shape"),
        (VALUES[:2], None, ValueError, "stores one value"),
        (VALUES[0], 3, IndexError, "not one of 3 slots"),
        (VALUES[0], -1, IndexError, "not one of 3 slots"),
        (VALUES[0], 1.0, TypeError, "must be an integer"),
        (VALUES[0], np.array([0, 1]), TypeError, "must be one integer"),
        (VALUES[0], lambda: nn.tensor(3), IndexError, "out of bounds"),
        (VALUES[0], lambda: nn.tensor(-1), IndexError, "out of bounds"),
    ],
)
def test_refused_write_changes_nothing(fused, value, index, kind, message):
    writer = nn.MemoryWrite(8, 6, 3)
    before = [to_numpy(x) for x in writer.state_dict().values()]
    with pytest.raises(kind, match=message):
        writer(KEYS[0], value, index() if callable(index) else index)
        grilly.synchronize()
    for x in writer.state_dict().values():
        grilly.clear_error(x.array)
    assert_close(list(writer.state_dict().values()), before, rtol=0)
