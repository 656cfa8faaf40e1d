from live import outcomes
from live.families.parts import group, node, step
from live.pgsim import Agreement
from live.tally import Tally

NODES = [node("head", CPU=2), node("a", CPU=4), node("b", CPU=4)]
CALLS = [group("pg", [{"CPU": 1}]), step("actor", "w", num_cpus=1)]


def recording(bundle_node, actor_node, name="s"):
    seen = [
        step("expect", of="pg", state="CREATED", nodes=[bundle_node]),
        step("expect", of="w", state="RUNNING", node=actor_node),
        step("advance", seconds=1),
        step("expect", of=["w"], state="RUNNING"),
    ]
    return {"name": name, "nodes": NODES, "steps": CALLS + seen}


def listed(bundle_node, actor_node):
    return {
        "groups": [{"name": "pg", "state": "CREATED", "bundles": [{"node": bundle_node}]}],
        "work": [{"name": "w", "state": "RUNNING", "node": actor_node}],
    }


class Listing:
    def __init__(self, answer):
        self._answer = answer

    def outcomes(self, source):
        return self._answer


def summary(answer, *places):
    tally = Tally(Listing(answer))
    for number, each in enumerate(places):
        tally.add(recording(*each, name=f"s#{number}"), Agreement.AGREE)
    return tally.summary()


def test_only_a_swap_of_equal_nodes_leaves_an_outcome_the_same():
    form = outcomes.of_recording(recording("a", "b"))
    assert form == outcomes.of_pgsim(listed("b", "a"), recording("a", "b"))
    assert form != outcomes.of_recording(recording("a", "a"))
    assert form != outcomes.of_recording(recording("a", "head"))


def test_an_outcome_counts_once_and_only_if_pgsim_allows_it():
    allowed = [listed("a", "a"), listed("a", "b"), listed("b", "a"), listed("a", "head")]
    text = summary(allowed, ("a", "b"), ("b", "a"), ("head", "head"), ("a", "b"))
    assert "outcomes seen: 1 of 3 (these runs could show 3)" in text
    assert "scenarios with several outcomes: 1," in text


def test_one_run_can_show_one_outcome():
    text = summary([listed("a", "a"), listed("a", "b")], ("a", "a"))
    assert "1 of 2 (these runs could show 1)" in text


def test_a_certain_scenario_and_an_unfinished_list_are_counted_apart():
    certain, unfinished = summary([listed("a", "a")], ("a", "a")), summary(None, ("a", "a"))
    assert "0 of 0" in certain
    assert "with one: 1, with too many to list: 0" in certain
    assert "0 of 0" in unfinished
    assert "with one: 0, with too many to list: 1" in unfinished
