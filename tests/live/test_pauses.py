"""Which expectations leave a pause behind when a scenario is played."""

from live import scenario
from live.families.parts import step

A, B = step("actor", "a"), step("task", "b")
EXPECT = step("expect", of="a", state="RUNNING")
PAUSE = step("advance", seconds=0)


def played(*steps, **fields):
    return scenario.without_expectations({"steps": list(steps), **fields})["steps"]


def test_expectations_between_calls_leave_one_pause():
    assert played(A, EXPECT, EXPECT, B) == [A, PAUSE, B]


def test_no_pause_is_added_where_there_is_rest_anyway():
    death = step("kill_node", "n")
    assert played(EXPECT, A, EXPECT, death, EXPECT, B, EXPECT) == [A, death, B]
    assert played(A, EXPECT, B, settled=True) == [A, B]


def test_a_job_pauses_too_even_before_its_first_call():
    [job] = played(step("job", "j", steps=[EXPECT, A, EXPECT, B]))
    assert job["steps"] == [PAUSE, A, PAUSE, B]


def test_an_expectation_among_concurrent_steps_holds_up_what_follows_them():
    together = step("concurrent", steps=[EXPECT, A])
    assert played(together, B) == [step("concurrent", steps=[A]), PAUSE, B]
