"""The schema comes from the reader's table. These keep its copies fresh, and its types true.

PGSIM names the command; it is build/pgsim by default.
"""

import json
import os
import re
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml
from jsonschema import Draft7Validator
from places import JOB, Json, Walk, least_map

ROOT = Path(__file__).parents[2]
PGSIM = os.environ.get("PGSIM", str(ROOT / "build/pgsim"))
SCHEMA = json.loads((ROOT / "schema/scenario.schema.json").read_text())
VALIDATOR = Draft7Validator(SCHEMA)
_, *PLACES = Walk(SCHEMA).places()

STRANGER = "zzzzzzzzzzzz"
WRONG_TYPE = re.compile(r"expected .*, found |is not an amount")
SAMPLES: list[Json] = [None, True, "True", -1, 0, 1, "1", 0.5, "0.5", "500m", "a", [], {}]


def errors_of(scenarios: list[Json]) -> list[str]:
    """What pgsim says against each, from the path on; empty where it accepts it."""
    lines = "".join(json.dumps(scenario) + "\n" for scenario in scenarios)
    command = [PGSIM, "run", "--no-fixes", "--format", "junit", "-"]
    done = subprocess.run(command, input=lines, capture_output=True, text=True)
    cases = list(ElementTree.fromstring(done.stdout).iter("testcase"))
    assert len(cases) == len(scenarios)
    errors = ["".join(error.attrib["message"] for error in case.iter("error")) for case in cases]
    return [re.sub(r"^[^:]*:\d+:\d+: ", "", error) for error in errors]


def faults_of(scenario: Json) -> list[str]:
    return [f"{list(error.path)}: {error.message}" for error in VALIDATOR.iter_errors(scenario)]


def test_the_schema_and_the_tables_in_the_docs_are_fresh() -> None:
    done = subprocess.run([ROOT / "tools/reference", "--check"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    Draft7Validator.check_schema(SCHEMA)


def test_both_refuse_an_unknown_field_and_a_missing_one() -> None:
    probes = []
    for place in PLACES:
        for name, form in place.closed_maps():
            whole = least_map(name, form)
            probes.append((place.around(whole | {STRANGER: 1}), STRANGER))
            for key in form.get("required", []):
                rest = {other: value for other, value in whole.items() if other != key}
                probes.append((place.around(rest), f'"{key}" is missing'))
    for (probe, cause), error in zip(probes, errors_of([p[0] for p in probes]), strict=True):
        assert cause in error, probe
        assert not VALIDATOR.is_valid(probe), probe


def test_both_refuse_a_wrong_word() -> None:
    errors = errors_of([place.around(STRANGER) for place in PLACES])
    refused = [p for p, error in zip(PLACES, errors, strict=True) if "is not one of" in error]
    assert {"wait.using", "nodes[0].vendor", "waive[0]"} <= {p.label.lstrip(".") for p in refused}
    assert [p.label for p in refused if VALIDATOR.is_valid(p.around(STRANGER))] == []


def test_both_take_the_same_types() -> None:
    probes = [(place, sample) for place in PLACES for sample in SAMPLES]
    errors = errors_of([place.around(sample) for place, sample in probes])
    differences = []
    judged = set()
    for (place, sample), error in zip(probes, errors, strict=True):
        is_refused = error.startswith(f"{place.path}: ") and bool(WRONG_TYPE.search(error))
        # Other errors, such as an undefined name, are beyond a schema.
        if error and (not is_refused or sample is None):
            continue
        judged.add(place.label)
        if VALIDATOR.is_valid(place.around(sample)) == is_refused:
            differences.append(f"{place.label} = {sample!r}: {error or 'the reader takes it'}")
    differences += [f"{p.label}: no sample got a verdict" for p in PLACES if p.label not in judged]
    assert not differences, "\n".join(differences)


@pytest.mark.parametrize("amount", ["16GiB", "16 Gi", "2G", "1.5e3", "4kB", "500m", "7B", " 8 "])
def test_both_take_amounts_with_units(amount: str) -> None:
    nodes = [{"name": "a", "resources": {"memory": amount}}]
    scenario = {"$schema": "./s.json", "nodes": nodes, "steps": [JOB]}
    assert errors_of([scenario]) == [""]
    assert faults_of(scenario) == []


@pytest.mark.parametrize("amount", ["16gb", "16 GiBs", "1,5", "GiB", "", "NaN"])
def test_both_refuse_other_amounts(amount: str) -> None:
    scenario = {"nodes": [{"name": "a", "resources": {"memory": amount}}]}
    assert "is not an amount" in errors_of([scenario])[0]
    assert not VALIDATOR.is_valid(scenario)


def test_a_matrix_parameter_is_valid_anywhere() -> None:
    places = [place for place in PLACES if not place.path.startswith("matrix")]
    assert [p.label for p in places if not VALIDATOR.is_valid(p.around("${shape.gpu}"))] == []


def scenarios_in(file: Path) -> list[Json]:
    text = file.read_text()
    if file.suffix == ".yaml":
        return list(yaml.safe_load_all(text))
    text = re.sub(r'("(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?\*/', lambda m: m[1] or "", text, flags=re.S)
    parts = text.splitlines() if file.suffix == ".jsonl" else [text]
    return [json.loads(part) for part in parts if part.strip()]


def shipped_files() -> list[Path]:
    patterns = ["scenarios/**/*.json*", "scenarios/**/*.yaml", "tests/data/recordings/*.jsonl"]
    patterns += ["tests/data/rules/*.jsonl"]
    found = [sorted(ROOT.glob(pattern)) for pattern in patterns]
    assert all(found)
    not_scenarios = ("clusters", "jobs")
    return [file for files in found for file in files if file.parent.name not in not_scenarios]


@pytest.mark.parametrize("file", shipped_files(), ids=lambda file: file.name)
def test_shipped_scenarios_are_valid(file: Path) -> None:
    scenarios = scenarios_in(file)
    assert scenarios
    for scenario in scenarios:
        assert faults_of(scenario) == []
