"""The kernel cache when its folder is shared, somebody else's, read-only, full or too large."""

import contextlib
import dataclasses
import json
import os
import stat
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from grilly._compiler import cache
from grilly._runtime._settings import read_settings
from support import run_python

LIMIT_BYTES = 64 * 4096
DATA = bytes(4000)
NOBODY = 65534

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions and limits")


@pytest.fixture
def folder(tmp_path, monkeypatch):
    settings = dataclasses.replace(
        cache.settings, cache_folder=str(tmp_path / "cache"), cache_limit_bytes=LIMIT_BYTES
    )
    monkeypatch.setattr(cache, "settings", settings)
    return tmp_path / "cache"


def name(number, kind="spv"):
    return f"{cache.key_of(str(number))}.{kind}"


def age(path, hours):
    os.utime(path, (time.time() - 3600 * hours,) * 2)


def entry_bytes(folder):
    return sum(path.stat().st_size for path in folder.glob("*.spv"))


def test_the_limit_is_a_size():
    assert read_settings({}).cache_limit_bytes == 2**30
    assert read_settings({"GRILLY_CACHE_LIMIT": "1.5 MB"}).cache_limit_bytes == 1_500_000
    with pytest.raises(ValueError, match="GRILLY_CACHE_LIMIT='much'"):
        read_settings({"GRILLY_CACHE_LIMIT": "much"})


def test_the_cache_stays_within_its_limit_and_is_seldom_listed(folder, monkeypatch):
    listings, listdir = [], os.listdir
    monkeypatch.setattr(os, "listdir", lambda path: listings.append(path) or listdir(path))
    for number in range(200):
        cache.write(name(number), DATA * (1 + number % 2))
        assert cache.read(name(number)) is not None
        assert entry_bytes(folder) <= LIMIT_BYTES
    assert entry_bytes(folder) > LIMIT_BYTES * 3 // 4
    assert 0 < len(listings) <= 300 // 8


def test_the_least_recently_used_go_first(folder):
    for number in range(50):
        cache.write(name(number), DATA)
        age(folder / name(number), hours=100 - number)
    assert cache.read(name(0)) == DATA
    for number in range(50, 80):
        cache.write(name(number), DATA)
    kept = [number for number in range(80) if (folder / name(number)).exists()]
    assert kept[1] > 1 and kept == [0, *range(kept[1], 80)]


def test_only_kernels_and_abandoned_partial_files_are_removed(folder):
    cache.write(name(0, "tuning"), b"measured")
    abandoned, being_written = (f"{name(0)}.{word}.partial" for word in ("abandoned", "written"))
    others = ["notes.txt", "shader.spv", "download.partial", f"{name(0)}.copy"]
    for other in (*others, abandoned):
        (folder / other).write_bytes(bytes(LIMIT_BYTES))
    for path in folder.iterdir():
        age(path, hours=100)
    (folder / being_written).touch()
    for number in range(100):
        cache.write(name(number), DATA)
    assert {*others, being_written} <= set(os.listdir(folder))
    assert not (folder / abandoned).exists()
    assert cache.read(name(0, "tuning")) == b"measured"


def test_an_entry_too_large_for_the_cache_evicts_nothing(folder):
    cache.write(name(0), DATA)
    cache.write(name(1), bytes(LIMIT_BYTES))
    assert (cache.read(name(0)), cache.read(name(1))) == (DATA, None)


def test_entries_that_are_renamed_emptied_or_folders_are_missing(folder):
    cache.write(name(0), DATA)
    (folder / name(0)).rename(folder / name(1))
    (folder / name(2)).touch()
    (folder / name(3)).mkdir()
    cache.write(name(3), DATA)
    assert [cache.read(name(number)) for number in range(4)] == [None] * 4
    assert not list(folder.glob("*.partial"))


@posix
def test_a_new_cache_is_private_whatever_the_umask(folder):
    before = os.umask(0)
    try:
        cache.write(name(0), DATA)
    finally:
        os.umask(before)
    modes = [stat.S_IMODE(path.stat().st_mode) for path in (folder, folder / name(0))]
    assert modes == [0o700, 0o600]


@posix
@pytest.mark.parametrize("mode", [0o770, 0o707, 0o1777])
def test_a_folder_that_others_can_write_to_gets_a_private_one_inside(folder, mode):
    cache.write(name(0), b"planted")
    folder.chmod(mode)
    assert cache.read(name(0)) is None
    cache.write(name(0), DATA)
    assert cache.read(name(0)) == DATA
    own = Path(cache.folder())
    assert (own.parent, stat.S_IMODE(own.stat().st_mode)) == (folder, 0o700)
    assert stat.S_IMODE(folder.stat().st_mode) == mode
    assert (folder / name(0)).read_bytes().endswith(b"planted")
    own.chmod(mode)
    assert (cache.folder(), cache.read(name(0))) == (None, None)


@posix
def test_what_belongs_to_somebody_else_is_not_read(folder, monkeypatch):
    cache.write(name(0), DATA)
    cache.write(name(1), DATA)
    (folder / name(1)).chmod(0o666)
    assert (cache.read(name(0)), cache.read(name(1))) == (DATA, None)
    other = os.geteuid() + 1
    monkeypatch.setattr(os, "geteuid", lambda: other)
    cache.write(name(2), DATA)
    assert (cache.read(name(0)), list(folder.rglob(name(2)))) == (None, [])


@contextlib.contextmanager
def without_privileges(folder):
    """Permissions do not bind root, so root hands the folder to another user, and becomes that."""
    if os.geteuid() != 0:
        yield
        return
    for path in (folder, *folder.iterdir()):
        os.chown(path, NOBODY, NOBODY)
    os.seteuid(NOBODY)
    try:
        yield
    finally:
        os.seteuid(0)


@posix
def test_a_read_only_cache_is_still_read(folder, monkeypatch):
    cache.write(name(0), DATA)
    age(folder / name(0), hours=100)
    for path in (*folder.iterdir(), folder):
        path.chmod(0o500)
    # The folders above may be closed to the other user.
    monkeypatch.chdir(folder)
    monkeypatch.setattr(cache, "settings", dataclasses.replace(cache.settings, cache_folder="."))
    with without_privileges(folder):
        cache.write(name(1), DATA)
        found = cache.read(name(0)), cache.read(name(1))
    assert found == (DATA, None)


@posix
def test_a_full_disk_keeps_the_old_entry_and_no_partial_file(folder):
    import resource

    cache.write(name(0), b"old")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, before[1]))
    try:
        cache.write(name(0), DATA)
        cache.write(name(1), DATA * 4)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert (cache.read(name(0)), cache.read(name(1))) == (b"old", None)
    assert not list(folder.glob("*.partial"))


def test_processes_share_a_cache_while_they_evict_from_it(tmp_path):
    program = """
        import json, os, time
        from grilly._compiler import cache
        open(os.path.join(os.environ["MEETING"], str(os.getpid())), "w").close()
        while len(os.listdir(os.environ["MEETING"])) < 3:
            time.sleep(0.01)
        assert (xp.arange(5, dtype="int32") * 3).tolist() == [0, 3, 6, 9, 12]
        hits = 0
        for number in np.random.default_rng(os.getpid()).integers(40, size=400).tolist():
            name, data = f"{cache.key_of(str(number))}.spv", bytes([number]) * 20_000
            found = cache.read(name)
            assert found in (None, data)
            hits += found is not None
            cache.write(name, data)
        print(json.dumps(hits))
    """
    folder, meeting = tmp_path / "cache", tmp_path / "meeting"
    meeting.mkdir()

    def run(_):
        variables = {"GRILLY_CACHE_DIR": folder, "GRILLY_CACHE_LIMIT": "512KiB", "MEETING": meeting}
        return json.loads(run_python(program, **variables).stdout)

    with ThreadPoolExecutor(3) as pool:
        assert all(0 < hits < 400 for hits in pool.map(run, range(3)))
    # Each process may have had one entry under way that the last to trim did not see.
    assert entry_bytes(folder) <= 2**19 + 3 * 20_480
    assert not list(folder.glob("*.partial"))
