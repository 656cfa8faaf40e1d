from live.recording import Observation, Recording

STEP = {"op": "advance", "seconds": 1}
RUNNING = {"state": "RUNNING", "node": "a"}


def last_expectations(*observations):
    recording = Recording({"name": "s", "nodes": [], "steps": []}, "2.61.0")
    for seen in observations:
        recording.add(STEP, seen)
    steps = recording.scenario()["steps"]
    last_step = max(position for position, step in enumerate(steps) if step == STEP)
    return [{k: v for k, v in step.items() if k != "op"} for step in steps[last_step + 1 :]]


def test_what_moved_is_stated_in_full_and_what_stayed_by_state():
    before = Observation({"x": RUNNING, "y": RUNNING, "z": RUNNING}, {})
    after = Observation({**before.things, "y": {"state": "RUNNING", "node": "b"}}, {})
    assert last_expectations(before, after) == [
        {"of": "y", "state": "RUNNING", "node": "b"},
        {"of": ["x", "z"], "state": "RUNNING"},
    ]


def test_a_final_state_is_stated_once():
    seen = Observation({"x": {"state": "DEAD"}}, {"a": "DEAD"})
    assert last_expectations(seen) == [
        {"of": "x", "state": "DEAD"},
        {"of_node": "a", "state": "DEAD"},
    ]
    assert last_expectations(seen, seen) == []


def test_the_horizon_is_left_out():
    source = {"name": "s", "nodes": [], "steps": [], "horizon": 5}
    assert "horizon" not in Recording(source, "2.61.0").scenario()


def test_the_release_is_the_one_that_played_and_the_pace_is_kept():
    source = {"ray": "2.61", "settled": True, "steps": []}
    assert Recording(source, "2.54.1").scenario() == {**source, "ray": "2.54"}
