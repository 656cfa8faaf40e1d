from live import families, scenario
from live.families.parts import group, node, step
from live.shrink import shrink


def find(source, name):
    return next((each for _, each in scenario.walk(source) if each.get("name") == name), {})


def test_only_what_the_property_needs_is_left():
    culprit = step("task", "culprit", num_cpus=1, num_gpus=2, count=8)
    source = {
        "nodes": [node("head", CPU=1), node("a", {"zone": "a"}, CPU=1, GPU=2), node("b", CPU=1)],
        "steps": [
            step("actor", "before"),
            step("job", "j", duration=5, steps=[step("task", "sibling"), culprit]),
            step("advance", seconds=1),
        ],
    }

    def remains(candidate):
        found = find(candidate, "culprit")
        has_gpus = any("GPU" in each.get("resources", {}) for each in candidate["nodes"])
        return has_gpus and "num_gpus" in found and found["count"] >= 3

    assert shrink(source, remains) == {
        "nodes": [node("head"), node("a", GPU=2)],
        "steps": [step("job", "j", steps=[step("task", "culprit", num_gpus=2, count=3)])],
    }


def test_bundles_and_their_resources_are_cut():
    source = {"nodes": [node("head")], "steps": [group("pg", [{"CPU": 1}, {"CPU": 1, "GPU": 1}])]}
    small = shrink(source, lambda c: any("GPU" in b for b in find(c, "pg").get("bundles", [])))
    assert small["steps"] == [group("pg", [{"GPU": 1}])]


def test_no_candidate_is_tried_twice_and_the_source_is_untouched():
    source, tried = families.generate("jobs", 0, 0), []

    def remains(candidate):
        assert candidate not in tried
        tried.append(candidate)
        return bool(find(candidate, "w"))

    shrink(source, remains)
    assert source == families.generate("jobs", 0, 0)
