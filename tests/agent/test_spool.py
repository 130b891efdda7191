import sqlite3
from dataclasses import replace
from uuid import uuid4

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ingest.agent.spool import END, Spool
from ingest.formats.batch import Batch
from locator.engine.errors import InputError
from tests.agent.stand_in import numbered, numbers_in

STREAM = uuid4()


def batch(start, stop):
    return Batch(STREAM, start, numbered(start, stop))


def drain(spool, most=1000):
    batches = []
    while found := spool.peek(0, END, most):
        batches.append(found[1])
        spool.remove(found[0], len(found[1].recording))
    return batches


def drained_numbers(spool):
    return [number for taken in drain(spool) for number in numbers_in(taken.recording)]


@settings(max_examples=30, deadline=None, derandomize=True)
@given(sizes=st.lists(st.integers(1, 20), min_size=1, max_size=8), most=st.integers(1, 30))
def test_frames_leave_in_order_under_their_numbers_however_they_are_cut(
    tmp_path_factory, sizes, most
):
    spool, total = Spool(tmp_path_factory.mktemp("spool")), 0
    for size in sizes:
        spool.append(batch(total, total + size))
        total += size
    batches = drain(spool, most)
    assert [taken.first for taken in batches] == list(range(0, total, most))
    assert [n for taken in batches for n in numbers_in(taken.recording)] == list(range(total))
    assert spool.counts.waiting == 0
    spool.close()


def test_unlike_frames_do_not_share_a_batch(tmp_path):
    spool = Spool(tmp_path)
    spool.append(batch(0, 2))
    spool.append(replace(batch(2, 4), simulated=True))
    spool.append(replace(batch(4, 6), simulated=True, stream=uuid4()))
    assert [(taken.first, taken.simulated) for taken in drain(spool)] == [
        (0, False),
        (2, True),
        (4, True),
    ]


def test_what_was_not_removed_is_there_after_a_restart(tmp_path):
    spool = Spool(tmp_path)
    spool.append(batch(0, 10), note="kept")
    spool.remove(0, 4)
    spool.close()
    spool = Spool(tmp_path)
    assert (spool.counts.waiting, spool.recall("note")) == (6, "kept")
    assert drained_numbers(spool) == list(range(4, 10))


def fill(spool, rows):
    for start in range(0, rows * 100, 100):
        spool.append(batch(start, start + 100))


def test_the_cap_drops_the_oldest_and_counts_them(tmp_path):
    spool = Spool(tmp_path, cap=60_000)
    fill(spool, 200)
    dropped = spool.counts.dropped
    assert 0 < dropped < 19_000
    assert drained_numbers(spool) == list(range(dropped, 20_000))
    spool.close()
    assert (tmp_path / "spool.sqlite3").stat().st_size <= 60_000 + 8192


def test_a_full_disk_acts_as_a_cap(tmp_path):
    spool = Spool(tmp_path)
    spool._db.execute("PRAGMA max_page_count = 16")
    fill(spool, 200)
    assert spool.counts.dropped > 0
    assert drained_numbers(spool) == list(range(spool.counts.dropped, 20_000))


def test_rejected_frames_can_be_put_back(tmp_path):
    spool = Spool(tmp_path)
    spool.append(batch(0, 3))
    spool.set_aside(*spool.peek(0, END, 1))
    assert (drained_numbers(spool), spool.counts.rejected) == ([1, 2], 1)
    spool.retry_rejected()
    assert (drained_numbers(spool), spool.counts.rejected) == ([0], 0)


def test_a_second_agent_is_refused(tmp_path):
    first = Spool(tmp_path)
    with pytest.raises(InputError, match="another dfl-gateway"):
        Spool(tmp_path)
    first.close()


def test_a_damaged_row_costs_only_its_frames(tmp_path):
    spool = Spool(tmp_path)
    fill(spool, 3)
    spool.close()
    with sqlite3.connect(tmp_path / "spool.sqlite3") as db:
        db.execute("UPDATE waiting SET batch = substr(batch, 1, 70) WHERE serial = 100")
    db.close()
    spool = Spool(tmp_path)
    assert drained_numbers(spool) == [*range(100), *range(200, 300)]
    assert (spool.counts.dropped, spool.counts.waiting) == (100, 0)


def test_a_damaged_file_is_kept_and_the_agent_carries_on(tmp_path):
    (tmp_path / "spool.sqlite3").write_bytes(b"\xff" * 5000)
    spool = Spool(tmp_path)
    fill(spool, 1)
    assert drained_numbers(spool) == list(range(100))
    assert (tmp_path / "spool.damaged").stat().st_size == 5000
