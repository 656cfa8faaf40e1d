"""Writes what was observed after each step as `expect` steps."""

from dataclasses import dataclass

from live.scenario import Json

_FINAL = ("FINISHED", "DEAD", "REJECTED", "REMOVED")


@dataclass(frozen=True)
class Observation:
    # For each group, piece of work and job: its state and place, as the fields of an expectation.
    things: dict[str, Json]
    # The states of the nodes that some step has tried to drain.
    nodes: dict[str, str]


class Recording:
    def __init__(self, source: Json, ray_version: str) -> None:
        # The play goes on until no timer is left, so a horizon would only hide its end.
        self._heading = {key: source[key] for key in source if key not in ("steps", "horizon")}
        self._heading["ray"] = ".".join(ray_version.split(".")[:2])
        self._steps: list[Json] = []
        self._last = Observation({}, {})

    def add_unobserved(self, step: Json) -> None:
        """A call that the next one followed at once. An expectation here would mean a pause."""
        self._steps.append(step)

    def add(self, step: Json, seen: Observation) -> None:
        """States what changed in full, and what could have changed but did not by state alone."""
        self._steps.append(step)
        by_state: dict[str, list[str]] = {}
        for name, facts in seen.things.items():
            changed = facts != self._last.things.get(name)
            if changed and len(facts) > 1:
                self._steps.append({"op": "expect", "of": name, **facts})
            elif changed or facts["state"] not in _FINAL:
                by_state.setdefault(facts["state"], []).append(name)
        for state, names in by_state.items():
            subject = names if len(names) > 1 else names[0]
            self._steps.append({"op": "expect", "of": subject, "state": state})
        for name, state in seen.nodes.items():
            if self._last.nodes.get(name) != "DEAD":
                self._steps.append({"op": "expect", "of_node": name, "state": state})
        self._last = seen

    def scenario(self) -> Json:
        return {**self._heading, "steps": self._steps}
