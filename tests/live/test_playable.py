import pytest

from live.errors import BadInputError
from live.families.parts import group, node, step, wait
from live.playable import require_playable

HEAD = node("head", CPU=1)
TPU = {"TPU": 1}


def refusal(steps, nodes=(HEAD,)):
    with pytest.raises(BadInputError) as error:
        require_playable({"name": "s", "nodes": list(nodes), "steps": steps})
    return str(error.value)


@pytest.mark.parametrize(
    "holder",
    [
        step("add_node", "n", resources=TPU),
        step("task", "t", resources=TPU),
        step("actor", "a", resources={"TPU-v4-8-head": 1}),
        step("task", "t", accelerator_type="TPU-V4"),
        group("pg", [{"CPU": 1}, TPU]),
        group("pg", [{"count": 2, "resources": TPU}]),
    ],
)
def test_tpus_are_refused_in_any_step_at_any_depth(holder):
    text = refusal([step("job", "j", steps=[step("concurrent", steps=[holder])])])
    assert "steps[0].steps[0].steps[0]" in text
    assert "metadata service" in text


def test_tpus_are_refused_on_a_node():
    assert "nodes[1]: the resource 'TPU'" in refusal([], [HEAD, node("n", TPU=4)])


def test_every_obstacle_is_named_with_its_place():
    half = {"name": "half", "resources": {"CPU": "500m"}}
    assert refusal([step("train", "j"), step("task", "t", novelty=1)], [half]).splitlines() == [
        "s: cannot play nodes[0]: 0.5 CPU; Ray needs whole totals",
        "s: cannot play steps[0]: the step 'train', which is not a call to Ray Core",
        "s: cannot play steps[1]: the field 'novelty'",
    ]


def test_a_task_cannot_wait_for_a_job():
    steps = [step("job", "j"), step("task", "t", steps=[wait("j")])]
    assert "the task 't'" in refusal(steps)


def test_what_would_swamp_the_machine_is_refused():
    assert "1000 nodes" in refusal([], [{**HEAD, "count": 1000}])
    assert "1000 tasks, actors and jobs" in refusal([step("actor", "w", count=1000)])
