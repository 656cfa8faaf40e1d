import pytest

from live import scenario
from live.errors import BadInputError


@pytest.mark.parametrize(
    ("text", "number"),
    [("500m", 0.5), ("2G", 2 * 10**9), ("3kB", 3000), ("1.5Ki", 1536), ("64GiB", 2**36), (7, 7)],
)
def test_amounts_take_units(text, number):
    assert scenario.amount(text) == number


@pytest.mark.parametrize("text", ["", "GiB", "2 apples", "1gib"])
def test_a_bad_amount_is_quoted_in_the_error(text):
    with pytest.raises(BadInputError, match=f"{text!r} is not an amount"):
        scenario.amount(text)


def test_repeated_bundles_are_written_out_but_a_resource_may_be_called_count():
    group = {"bundles": [{"count": 2, "resources": {"CPU": "500m"}}, {"count": 3}]}
    assert scenario.bundles(group) == [{"CPU": 0.5}, {"CPU": 0.5}, {"count": 3}]


def test_counted_nodes_get_consecutive_names_and_addresses():
    nodes = scenario.nodes({"name": "w", "count": 2, "ip": "10.0.0.255"})
    assert [(node.name, node.ip) for node in nodes] == [("w-0", "10.0.0.255"), ("w-1", "10.0.1.0")]


def test_null_means_unset_except_for_a_group():
    source = {"steps": [{"op": "task", "placement_group": None, "memory": None}], "horizon": None}
    assert scenario.without_nulls(source) == {"steps": [{"op": "task", "placement_group": None}]}


def test_expectations_are_dropped_at_every_depth():
    expect = {"op": "expect", "of": "j", "state": "RUNNING"}
    source = {"steps": [{"op": "job", "steps": [expect]}, {"op": "concurrent", "steps": [expect]}]}
    assert scenario.without_expectations(source) == {"steps": [{"op": "job", "steps": []}]}
