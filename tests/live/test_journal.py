import os

import pytest

from live.journal import Journal


@pytest.fixture
def path(tmp_path):
    return tmp_path / "journal.jsonl"


def test_a_start_may_be_reported_before_its_submission(path):
    writer, reader = Journal(path), Journal(path)
    writer.write("started", token="1", node="n", gpus=[2])
    writer.write("submitted", token="1", name="w")
    reader.catch_up()
    assert (reader.latest["w"].node_id, reader.latest["w"].gpu_ids) == ("n", (2,))


def test_news_of_an_earlier_submission_does_not_touch_a_later_one(path):
    journal = Journal(path)
    journal.write("submitted", token="old", name="w")
    journal.write("submitted", token="new", name="w")
    journal.write("failed", token="old")
    journal.catch_up()
    assert (journal.latest["w"].token, journal.latest["w"].failed) == ("new", False)


def test_a_process_is_busy_from_its_turn_until_it_is_idle(path):
    journal, busy = Journal(path), []
    asked = {"token": "t", "at": 0, "errand": None}
    for event, fields in (("asked", asked), ("granted", {"token": "t"}), ("idle", {})):
        journal.write(event, **fields)
        journal.catch_up()
        busy.append(os.getpid() in journal.busy_pids)
    assert busy == [False, True, False]


def test_half_a_line_waits_for_its_end(path):
    journal = Journal(path)
    with path.open("a", buffering=1) as file:
        print('{"event": "clock", "by": 1, ', end="", file=file, flush=True)
        journal.catch_up()
        assert journal.now == 0
        print('"now": 5}', file=file)
    journal.catch_up()
    assert journal.now == 5


def test_a_wait_lasts_until_the_process_asks_for_its_next_turn(path):
    journal = Journal(path)
    journal.write("waiting", names=["child"])
    journal.catch_up()
    assert journal.waits == {os.getpid(): ["child"]}
    journal.write("asked", token="t", at=0, errand=None)
    journal.catch_up()
    assert journal.waits == {}


def test_a_process_is_busy_again_once_its_wait_is_over(path):
    journal = Journal(path)
    journal.write("waiting", names=["w"])
    journal.write("woke")
    journal.catch_up()
    assert (journal.waits, journal.busy_pids) == ({}, {os.getpid()})
