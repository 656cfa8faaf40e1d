"""Exact fit beside HiGHS and CP-SAT on tight instances:   tools/bench fit-peers --count 500

Exits with 1 if two answers differ or a target is missed. All times are CPU times on one thread,
and cover the solver's call only. A call that is cut off counts with the time that it had, so a
peer's total is a lower bound.
"""

import argparse
import json
import multiprocessing
import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from fit_instances import Amounts, Instance, draw, total

SLOW_SECONDS = 1.0
LEAST_SPEEDUP = 10
OURS = "exact fit"
VERDICTS = {"fits": True, "does not fit": False, "undecided": None}


class Result(NamedTuple):
    fits: bool | None
    seconds: float


def choices(instance: Instance) -> list[tuple[int, int]]:
    """Each bundle with each node that could hold it. Both peers get a 0/1 variable for each."""
    return [
        (bundle, node)
        for bundle, wants in enumerate(instance.bundles)
        for node, has in enumerate(instance.nodes)
        if has.covers(wants)
    ]


def holds(instance: Instance, chosen: list[tuple[int, int]]) -> bool:
    """Checks a peer's placement in integers."""
    held = [[Amounts(0, 0, 0)] for _ in instance.nodes]
    for bundle, node in chosen:
        held[node].append(instance.bundles[bundle])
    return sorted(bundle for bundle, _ in chosen) == list(range(len(instance.bundles))) and all(
        has.covers(total(bundles)) for has, bundles in zip(instance.nodes, held, strict=True)
    )


def solve_with_highs(instance: Instance, cap: float) -> Result:
    import highspy

    highs = highspy.Highs()
    for option, value in {"output_flag": False, "threads": 1}.items():
        highs.setOptionValue(option, value)
    for _ in instance.bundles:
        highs.addRow(1, 1, 0, [], [])
    for has in instance.nodes:
        for amount in has:
            highs.addRow(-highspy.kHighsInf, amount, 0, [], [])
    pairs = choices(instance)
    for column, (bundle, node) in enumerate(pairs):
        first = len(instance.bundles) + 3 * node
        rows = [bundle, *range(first, first + 3)]
        highs.addCol(0, 0, 1, len(rows), rows, [1, *instance.bundles[bundle]])
        highs.changeColIntegrality(column, highspy.HighsVarType.kInteger)
    start = time.process_time()
    # Its own limit is on the wall clock, which would cut it short on a busy machine.
    highs.cbMipInterrupt.subscribe(lambda event: event.interrupt(time.process_time() - start > cap))
    highs.run()
    seconds = time.process_time() - start
    status = highs.getModelStatus()
    if status == highspy.HighsModelStatus.kOptimal:
        values = highs.getSolution().col_value
        chosen = [pair for pair, value in zip(pairs, values, strict=True) if value > 0.5]
        return Result(holds(instance, chosen) or None, seconds)
    return Result(False if status == highspy.HighsModelStatus.kInfeasible else None, seconds)


def solve_with_cpsat(instance: Instance, cap: float) -> Result:
    from ortools.sat.python import cp_model

    model = cp_model.CpModel()
    placed = {pair: model.new_bool_var("") for pair in choices(instance)}
    for index in range(len(instance.bundles)):
        model.add_exactly_one(var for (bundle, _), var in placed.items() if bundle == index)
    for index, has in enumerate(instance.nodes):
        here = [(instance.bundles[b], var) for (b, node), var in placed.items() if node == index]
        for resource, amount in enumerate(has):
            model.add(sum(wants[resource] * var for wants, var in here) <= amount)
    solver = cp_model.CpSolver()
    solver.parameters.num_workers = 1
    start = time.process_time()
    finished = threading.Event()

    # Its own limit is on the wall clock too.
    def stop_at_cap() -> None:
        while not finished.wait(max(0.02, cap - (time.process_time() - start))):
            if time.process_time() - start > cap:
                solver.stop_search()

    watcher = threading.Thread(target=stop_at_cap)
    watcher.start()
    status = solver.solve(model)
    seconds = time.process_time() - start
    finished.set()
    watcher.join()
    if status == cp_model.OPTIMAL:
        chosen = [pair for pair, var in placed.items() if solver.value(var)]
        return Result(holds(instance, chosen) or None, seconds)
    return Result(False if status == cp_model.INFEASIBLE else None, seconds)


PEERS: dict[str, Callable[[Instance, float], Result]] = {
    "HiGHS": solve_with_highs,
    "CP-SAT": solve_with_cpsat,
}


def run_peer(name: str, calls: list[tuple[Instance, float]]) -> list[Result]:
    results = []
    for instance, cap in calls:
        results.append(PEERS[name](instance, cap))
        if len(results) % 250 == 0:
            print(f"{name}: {len(results)} of {len(calls)}", file=sys.stderr)
    return results


def ask_peer(name: str, calls: list[tuple[Instance, float]]) -> list[Result]:
    # OR-Tools brings its own HiGHS, so each peer gets a process to itself.
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(run_peer, (name, calls))


def is_slow(ours: Result) -> bool:
    return ours.fits is None or ours.seconds > SLOW_SECONDS


def ask_again(instances: list[Instance], results: dict[str, list[Result]], cap: float) -> None:
    """Gives the peers longer where ours is slow, or where a refutation of ours is unconfirmed.

    The totals should not grow with that, so the first time stands unless ours is slow.
    """
    ours = results[OURS]
    for name in PEERS:
        again = [
            index
            for index, result in enumerate(ours)
            if (result.fits is False or is_slow(result))
            and all(results[peer][index].fits is None for peer in PEERS)
        ]
        print(f"{name}: {len(again)} again, for up to {cap:g} s each", file=sys.stderr)
        answers = ask_peer(name, [(instances[index], cap) for index in again])
        for index, answer in zip(again, answers, strict=True):
            first = results[name][index]
            results[name][index] = (
                answer if is_slow(ours[index]) else first._replace(fits=answer.fits)
            )


def run_pgsim(program: Path, instances: dict[int, Instance]) -> list[Result]:
    with tempfile.NamedTemporaryFile("w", suffix=".jsonl") as file:
        for seed, instance in instances.items():
            print(json.dumps(instance.to_json(str(seed))), file=file, flush=True)
        report = subprocess.check_output(
            [program, "--benchmark_filter=^FitListed/", "--benchmark_format=json"],
            env={**os.environ, "PGSIM_FIT_INSTANCES": file.name},
        )
    runs = json.loads(report)["benchmarks"]
    return [Result(VERDICTS[run["label"]], run["cpu_time"]) for run in runs]


def print_table(results: dict[str, list[Result]]) -> None:
    print("| Method | Fit | Do not fit | Undecided | Median | Worst | Total |")
    print("|---|---|---|---|---|---|---|")
    for name, column in results.items():
        times = [result.seconds for result in column]
        counts = [sum(result.fits is verdict for result in column) for verdict in VERDICTS.values()]
        print(
            f"| {name} | {' | '.join(map(str, counts))} | {1000 * statistics.median(times):.2f} ms "
            f"| {1000 * max(times):.0f} ms | {sum(times):.1f} s |"
        )


def judge(seeds: list[int], results: dict[str, list[Result]]) -> bool:
    """Prints how exact fit, which comes first in `results`, did against each target."""
    differing, slow, unconfirmed = [], [], []
    for seed, ours, *peers in zip(seeds, *results.values(), strict=True):
        if {True, False} <= {result.fits for result in (ours, *peers)}:
            differing.append(seed)
        decided = [peer.seconds for peer in peers if peer.fits is not None]
        if is_slow(ours) and any(
            ours.fits is None or seconds < ours.seconds for seconds in decided
        ):
            slow.append(seed)
        if ours.fits is False and not decided:
            unconfirmed.append(seed)
    our_total, *peer_totals = (sum(r.seconds for r in column) for column in results.values())
    speedup = min(peer_totals) / our_total
    print(f"Seeds with differing answers: {differing}")
    print(f"Seeds undecided or over {SLOW_SECONDS:g} s where a peer did better: {slow}")
    print(f"{len(unconfirmed)} do not fit, and neither peer decided them: {unconfirmed}")
    print(f"The faster peer's total is {speedup:.1f} times exact fit's (target: {LEAST_SPEEDUP}).")
    return not differing and not slow and speedup >= LEAST_SPEEDUP


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="pgsim_bench")
    parser.add_argument("--count", type=int, default=5000, help="instances to draw")
    parser.add_argument("--seed", type=int, default=0, help="of the first instance")
    parser.add_argument("--cap", type=float, default=1, help="CPU seconds for each call of a peer")
    parser.add_argument("--second-cap", type=float, default=10, help="the same, when asked again")
    args = parser.parse_args()
    instances = {seed: draw(seed) for seed in range(args.seed, args.seed + args.count)}
    results = {OURS: run_pgsim(args.program.resolve(), instances)}
    for name in PEERS:
        results[name] = ask_peer(name, [(instance, args.cap) for instance in instances.values()])
    print_table(results)
    ask_again(list(instances.values()), results, args.second_cap)
    return 0 if judge(list(instances), results) else 1


if __name__ == "__main__":
    sys.exit(main())
