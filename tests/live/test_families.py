import pytest

from live import families, scenario
from live.pgsim import Pgsim
from live.plan import Plan
from live.playable import require_playable


def series(family, seed=0):
    return [families.generate(family, seed, case) for case in range(60)]


@pytest.mark.parametrize("family", families.FAMILIES)
def test_a_series_is_playable_repeatable_and_varied(family):
    for source in series(family):
        require_playable(source)
    assert series(family) == series(family)
    assert [each["steps"] for each in series(family)] != [e["steps"] for e in series(family, 1)]


@pytest.mark.parametrize("family", families.FAMILIES)
def test_pgsim_reads_a_series(family, pgsim_program, tmp_path):
    path = tmp_path / "series.jsonl"
    path.write_text("\n".join(map(scenario.one_line, series(family))))
    assert len(Pgsim(pgsim_program).expand(str(path))) == 60


def test_large_clusters_have_ten_nodes_or_more():
    assert min(len(Plan(source, seed=0).nodes) for source in series("large")) == 10


def test_a_burst_is_small_and_mixes_kinds_of_call():
    for source in series("bursts"):
        holder = source["steps"][0] if "steps" in source["steps"][0] else source
        ops = [each["op"] for each in holder["steps"]]
        assert 2 <= len(source["nodes"]) <= 4
        assert 3 <= len(ops) <= 7
        assert len(set(ops)) > 1
