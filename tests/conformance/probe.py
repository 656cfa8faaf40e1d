"""What a launch program tells the harness. The player imports it once for all processes."""

import json
import sys

from pgsim._simulator.machine.kernel import kernel
from pgsim._simulator.runtime.simulation import simulation
from pgsim._simulator.stubs import stops

ranks = []


def settings():
    """Those of the case, as the model gets them."""
    return json.loads(sys.argv[1])


def rank(number, of=None, part="rank", **more):
    """Notes the rank of this worker, or of the running actor `of`.

    `part` is the model's ranking, such as `actor.rank`. `more` may hold `local_rank` and
    `node_rank`. If nothing is noted, the workers that stopped have the rank in their `RANK`.
    """
    process = kernel.current.process
    if of is not None:
        process = simulation.running.actors[of._actor_id.binary()].worker.process
    ranks.append((process, {"part": part, "rank": number, **more}))


def stop():
    """Stops this worker as a GPU call would. It keeps what it holds."""
    stops.park("probe.stop")
