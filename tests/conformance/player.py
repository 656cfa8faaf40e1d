"""Plays one launch program again and again, each time in a copy of this process.

It is `pgsim run PROGRAM.py` with the imports paid once. Each line of standard input is a case, and
each line of standard output what became of it. It runs on the Python that has the framework.
"""

import json
import os
import sys

import probe
from pgsim import _core
from pgsim._simulator.machine import guard
from pgsim._simulator.machine.kernel import real_exit
from pgsim._simulator.runs import forks, setup
from pgsim._simulator.runs.request import Request

REAL_SECONDS = 300


def requests_of(doer):
    for deed in doer.deeds:
        if deed.op == "make":
            yield deed.subjects[0]
            yield from requests_of(deed.subjects[0])


def noted_ranks():
    from pgsim._simulator.runtime.members import Member
    from pgsim._simulator.stubs import stops

    stopped = {stop.process: stop.process.variable("RANK") for stop in stops.parked}
    noted = probe.ranks or [
        (process, {"part": "rank", "rank": int(rank)}) for process, rank in stopped.items() if rank
    ]
    for process, row in noted:
        node = process.locals[Member].node
        yield {
            **row,
            "node": node.name,
            "gpu_ids": process.locals.get("devices", []),
            "visible_devices": process.variable(node.device_variable),
        }


def play(request, case, scratch):
    from pgsim._simulator.runs.play import Plan, _Run
    from pgsim._simulator.runtime.simulation import simulation
    from pgsim._simulator.runtime.steps import resources_of

    def observe(played):
        cluster = simulation.cluster
        made = [one for one in requests_of(cluster.root) if one.id >= 0] if cluster else []
        return {
            **played.report.fields,
            "ray": simulation.options.ray,
            "verdict": played.verdict,
            "failure": played.failure,
            "told": played.bad_input or played.fault or played.summary + played.report.problem,
            "asks": {cluster.session.name_of(one.party): resources_of(one.step) for one in made},
            "ranks": list(noted_ranks()),
        }

    def in_the_copy(reply):
        request.arguments = [json.dumps(case["settings"])]
        simulation.given = _core.Scenario(simulation.options, json.dumps(case["cluster"]))
        run = _Run(request, Plan("-s1"), lambda played: reply(observe(played)))
        run.play(scratch, REAL_SECONDS)

    scratch.clear()
    try:
        return forks.in_a_copy(in_the_copy, REAL_SECONDS + 30, False)
    except forks.NoReplyError as error:
        return {"verdict": "unknown", "told": f"{error}\n{error.stacks}"}


def main():
    given = json.loads(sys.argv[1])
    cases, answers = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    guard.preload = os.environ.pop("LD_PRELOAD")
    request = Request(program=given["program"], stubs=given["stubs"], json=True, fixes=False)
    setup.prepare(request)

    from pgsim._simulator.runs.sampling import _import_ahead
    from pgsim._simulator.runs.scratch import Scratch

    scratch = Scratch("", (os.getcwd(), given))
    if not _import_ahead([(name, {}) for name in given["imports"]], scratch, request):
        sys.exit("one of the grid's imports starts a thread, so leave it to the program")
    for line in cases:
        print(json.dumps(play(request, json.loads(line), scratch)), file=answers, flush=True)
    scratch.close()


if __name__ == "__main__":
    main()
    real_exit(0)
