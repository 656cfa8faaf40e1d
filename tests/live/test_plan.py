import pytest

from live.errors import BadInputError
from live.families.parts import group, inside, node, step
from live.plan import Plan

LEAF = step("task", "leaf")
SOURCE = {
    "nodes": [node("head", CPU=1)],
    "steps": [
        group("pg", [{"count": 3, "resources": {"CPU": 1}}]),
        step("actor", "w", **inside("pg", "each"), steps=[step("task", "c", steps=[LEAF])]),
        step("concurrent", steps=[step("job", "j", count=2, steps=[step("task", "t", count=2)])]),
        step("task", "none", count=0),
    ],
}


def names(reference, scope=()):
    return [action.name for action in Plan(SOURCE, seed=0).resolve(reference, scope)]


@pytest.mark.parametrize(
    ("reference", "meant"),
    [
        ("w", ["w[0]", "w[1]", "w[2]"]),
        ("w[*]", ["w[0]", "w[1]", "w[2]"]),
        ("w[1:]", ["w[1]", "w[2]"]),
        ("w[0:1]", ["w[0]"]),
        ("w-2", ["w[2]"]),
        ("pg[1]", ["pg"]),
        ("w[2].leaf", ["w[2].leaf"]),
        ("j[1].t[0]", ["j[1].t[0]"]),
        ("t[1]", ["j[0].t[1]", "j[1].t[1]"]),
        ("none", []),
    ],
)
def test_references_from_outside(reference, meant):
    assert names(reference) == meant


def test_inside_a_copy_a_name_means_its_own_unless_another_copy_is_named():
    assert names("t", scope=(("j", 1),)) == ["j[1].t[0]", "j[1].t[1]"]
    assert names("j[0].t[0]", scope=(("j", 1),)) == ["j[0].t[0]"]


def test_an_undefined_name_is_bad_input():
    with pytest.raises(BadInputError, match="no step makes 'nobody"):
        names("nobody[0]")


def test_copies_and_concurrent_steps_start_together():
    script = Plan(SOURCE, seed=0).script
    assert [len(together) for together in script] == [1, 3, 2, 0]


def test_node_ids_are_fixed_by_the_seed_and_have_the_length_of_rays():
    first, again, other = (Plan(SOURCE, seed).node_id("head") for seed in (1, 1, 2))
    assert first == again != other
    assert len(bytes.fromhex(first)) == 28
