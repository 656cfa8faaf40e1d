"""Keeps the schema in step with the reader, by asking both about the same scenarios.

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
from places import Json, Walk, least_map

ROOT = Path(__file__).parents[2]
PGSIM = os.environ.get("PGSIM", str(ROOT / "build/pgsim"))
SCHEMA_FILE = ROOT / "schema/scenario.schema.json"
SCHEMA = json.loads(SCHEMA_FILE.read_text())
VALIDATOR = Draft7Validator(SCHEMA)
WALK = Walk(SCHEMA)
ROOT_PLACE, *PLACES = WALK.places()

# Too unlike any name for a suggestion, so the reader lists all that it knows.
STRANGER = "zzzzzzzzzzzz"
LISTING = re.compile(r"(?:the (?:fields here|settings|ops) are|is not one of) ([^;]*)")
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


def listed_in(error: str) -> tuple[set[str], int]:
    """The names that a message lists, and their number with those that it only counts."""
    found = LISTING.search(error)
    names = re.split(r", | and | or ", found[1]) if found else []
    if names and names[-1].endswith(" more"):
        return set(names[:-1]), len(names) - 1 + int(names[-1].split()[0])
    return set(names), len(names)


def test_the_command_prints_the_file_and_it_is_a_schema() -> None:
    printed = subprocess.run([PGSIM, "schema"], capture_output=True, check=True).stdout
    assert printed == SCHEMA_FILE.read_bytes()
    Draft7Validator.check_schema(SCHEMA)


def test_both_know_the_same_ops() -> None:
    [step] = [place for place in PLACES if place.path == "steps[0]"]
    known, count = listed_in(errors_of([step.around({"op": STRANGER})])[0])
    offered = SCHEMA["definitions"]["step"]["properties"]["op"]["anyOf"]
    assert len(known) == count
    assert {option["const"] for option in offered if "const" in option} == known
    assert {name for name, _ in step.closed_maps()} == known


def test_the_reader_knows_every_field_of_the_schema() -> None:
    errors = errors_of([place.around(None) for place in PLACES])
    unknown = re.compile("unknown (field|setting|op)")
    assert [p.label for p, e in zip(PLACES, errors, strict=True) if unknown.search(e)] == []


def test_the_schema_knows_every_field_of_the_reader() -> None:
    maps = [
        (place, name, form) for place in [ROOT_PLACE, *PLACES] for name, form in place.closed_maps()
    ]
    probes = [place.around(least_map(name, form) | {STRANGER: 1}) for place, name, form in maps]
    for (place, name, form), probe, error in zip(maps, probes, errors_of(probes), strict=True):
        assert not VALIDATOR.is_valid(probe), place.label
        known, count = listed_in(error)
        assert known, (place.label, error)
        if section := re.search(rf'unknown setting "(.*){STRANGER}', error):
            # In a section of dotted settings, the reader lists all settings by their whole path.
            assert len(known) == count
            inside = [
                path.removeprefix(section[1]) for path in known if path.startswith(section[1])
            ]
            known = {*inside, *(path.partition(".")[0] for path in inside)}
            count = len(known)
        assert known - set(form["properties"]) == set(), (place.label, name)
        assert len(form["properties"]) == count, (place.label, name)


def test_the_schema_leaves_no_map_open_that_the_reader_closes() -> None:
    places = [place for place in PLACES if not place.closed_maps()]
    errors = errors_of([place.around({STRANGER: 1}) for place in places])
    unknown = f'unknown field "{STRANGER}"'
    assert [p.label for p, e in zip(places, errors, strict=True) if unknown in e] == []


def test_both_require_the_same_fields() -> None:
    probes = []
    for place in PLACES:  # The scenario's nodes may come from the command line.
        for name, form in place.closed_maps():
            whole = least_map(name, form)
            probes.append((place.label, "nothing", place.around(whole)))
            for key in whole.keys() - {"op"}:
                # A node needs resources or an instance type; a strategy's fields tell its kind.
                if key == "resources" and "instance_type" in form["properties"]:
                    continue
                if name not in ("group_strategy", "label_strategy"):
                    rest = {other: value for other, value in whole.items() if other != key}
                    probes.append((place.label, key, place.around(rest)))
    for (label, key, probe), error in zip(probes, errors_of([p[2] for p in probes]), strict=True):
        lacks_something = "is missing" in error or "needs a comparison" in error
        assert VALIDATOR.is_valid(probe) != lacks_something, (label, key, error)


def test_both_know_the_same_words() -> None:
    errors = errors_of([place.around(STRANGER) for place in PLACES])
    listings = [(p, listed_in(e)[0]) for p, e in zip(PLACES, errors, strict=True)]
    assert any(known for _, known in listings)
    for place, known in listings:
        if known:
            assert place.words() == known, place.label
            assert not VALIDATOR.is_valid(place.around(STRANGER)), place.label


def test_both_know_the_same_states() -> None:
    made = [
        {"op": "placement_group", "name": "g", "bundles": [{"X": 1}]},
        {"op": "task", "name": "t"},
        {"op": "start_host_job", "name": "j", "host": "h", "gpus": 1},
    ]
    hosts = [{"name": "h", "gpus": 1, "allocator": "flink"}]
    subjects = [{"of": "g"}, {"of": "t"}, {"of": "j"}, {"of_node": "head"}]
    claims = [{"op": "expect", "state": STRANGER} | subject for subject in subjects]
    errors = errors_of([{"hosts": hosts, "steps": [*made, claim]} for claim in claims])
    [state] = [place for place in PLACES if place.label == "expect.state"]
    assert state.words() == set(re.findall(r"\b[A-Z_]{4,}\b", " ".join(errors)))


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
    scenario = {"$schema": "./s.json", "nodes": [{"name": "a", "resources": {"memory": amount}}]}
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


def test_every_field_has_a_description() -> None:
    for place in [ROOT_PLACE, *PLACES]:
        for name, form in place.closed_maps():
            for key, field in form["properties"].items():
                assert key == "op" or field.get("description"), (name, key)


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
    return [file for files in found for file in files if file.parent.name != "clusters"]


@pytest.mark.parametrize("file", shipped_files(), ids=lambda file: file.name)
def test_shipped_scenarios_are_valid(file: Path) -> None:
    scenarios = scenarios_in(file)
    assert scenarios
    for scenario in scenarios:
        assert faults_of(scenario) == []
