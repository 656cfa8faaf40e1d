"""The `live-ray` command line."""

import argparse
import collections
import contextlib
import math
import signal
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TextIO

from live import families, player, scenario
from live.errors import BadInputError, PlayError
from live.pgsim import DEFAULT_PROGRAM, Agreement, Pgsim
from live.playable import require_playable
from live.scenario import Json
from live.shrink import shrink

OK, DISAGREED, BAD_INPUT, UNDECIDED = 0, 1, 2, 3
_INTERRUPTED = 130


def main(arguments: list[str]) -> int:
    options = _parser().parse_args(arguments)
    command: Callable[[argparse.Namespace], int] = options.command
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        return command(options)
    except BadInputError as error:
        _tell(error)
        return BAD_INPUT
    except PlayError as error:
        _tell(error)
        return UNDECIDED
    except KeyboardInterrupt:
        return _INTERRUPTED


def _tell(message: object) -> None:
    print(f"live-ray: {message}", file=sys.stderr)


def _play(options: argparse.Namespace) -> int:
    pgsim = Pgsim(options.pgsim)
    sources = _read_playable(pgsim, options.files)
    tally: collections.Counter[Agreement] = collections.Counter()
    with _open_for_saving(options.save) as saved, _recordings(sources, options) as recordings:
        for source, recording in zip(sources, recordings, strict=True):
            if recording is None:
                print(f"{source['name']}: undecided (Ray did not play it)", flush=True)
                tally[Agreement.UNDECIDED] += 1
                continue
            if saved:
                print(scenario.one_line(recording), file=saved, flush=True)
            judgement = pgsim.judge(recording)
            tally[judgement.agreement] += 1
            print(
                f"{source['name']}: {judgement.agreement.value} ({judgement.verdict})", flush=True
            )
            for text in judgement.impossible:
                print(f"  seen on Ray, never in pgsim: {text}", flush=True)
    _tell(", ".join(f"{tally[each]} {each.value}" for each in Agreement))
    if tally[Agreement.DISAGREE]:
        return DISAGREED
    return UNDECIDED if tally[Agreement.UNDECIDED] else OK


def _generate(options: argparse.Namespace) -> int:
    for source in _generated(options):
        print(scenario.one_line(source))
    return OK


def _record(options: argparse.Namespace) -> int:
    status = OK
    with _recordings(_generated(options), options) as recordings:
        for recording in recordings:
            if recording is None:
                status = UNDECIDED
            else:
                print(scenario.one_line(recording), flush=True)
    return status


def _shrink(options: argparse.Namespace) -> int:
    pgsim = Pgsim(options.pgsim)
    sources = _read_playable(pgsim, [options.file])
    if len(sources) != 1:
        raise BadInputError(f"{options.file}: shrink takes one scenario, not {len(sources)}")
    player.require_ray()
    disagreements: list[Json] = []

    def disagrees(candidate: Json) -> bool:
        try:
            # pgsim refuses a cut that leaves a name undefined, before any time is spent on Ray.
            pgsim.validate(candidate)
            for seed in range(options.seed, options.seed + options.tries):
                recording = player.play(candidate, seed, options.patience)
                if pgsim.judge(recording).agreement is Agreement.DISAGREE:
                    disagreements.append(recording)
                    _tell(f"disagrees with {len(list(scenario.walk(candidate)))} steps")
                    return True
        except (BadInputError, PlayError):
            if not disagreements:
                raise
        return False

    source = scenario.without_expectations(sources[0])
    if not disagrees(source):
        _tell(f"{source['name']}: no disagreement to shrink; --tries plays it more often")
        return OK
    shrink(source, disagrees)
    print(scenario.one_line(disagreements[-1]))
    return DISAGREED


def _read_playable(pgsim: Pgsim, paths: list[str]) -> list[Json]:
    """Refuses all if any cannot be played, so that a long series does not fail halfway."""
    sources, refusals = [], []
    for path in paths:
        for source in map(scenario.without_nulls, pgsim.expand(path)):
            sources.append({"name": Path(path).stem, **source})
            try:
                require_playable(sources[-1])
            except BadInputError as error:
                refusals += [f"{path}: {line}" for line in str(error).splitlines()]
    if refusals:
        raise BadInputError("\nlive-ray: ".join(refusals))
    return sources


def _generated(options: argparse.Namespace) -> list[Json]:
    return [
        families.generate(family, options.seed, case)
        for family in options.family or families.FAMILIES
        for case in range(options.count)
    ]


@contextlib.contextmanager
def _recordings(
    sources: list[Json], options: argparse.Namespace
) -> Iterator[Iterator[Json | None]]:
    """What Ray did with each scenario, in order; None where the play failed."""
    player.require_ray()

    def play(source: Json) -> Json | None:
        try:
            return player.play(source, options.seed, options.patience)
        except PlayError as error:
            _tell(error)
            return None

    with ThreadPoolExecutor(options.jobs) as pool:
        try:
            yield pool.map(play, sources)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            player.stop_all()


def _open_for_saving(path: str | None) -> contextlib.AbstractContextManager[TextIO | None]:
    try:
        return Path(path).open("a") if path else contextlib.nullcontext()
    except OSError as error:
        raise BadInputError(f"{path}: cannot save there: {error.strerror}") from error


def _positive(kind: Callable[[str], float]) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not 0 < kind(text) < math.inf:
            raise argparse.ArgumentTypeError(f"must be above 0, not {text}")
        return kind(text)

    return number


def _parser() -> argparse.ArgumentParser:
    seeded, judged, played, parallel, drawn = (
        argparse.ArgumentParser(add_help=False) for _ in range(5)
    )
    seeded.add_argument(
        "--seed", type=int, default=0, help="picks scenarios, node ids and orders (default 0)"
    )
    judged.add_argument(
        "--pgsim", default=str(DEFAULT_PROGRAM), help="the pgsim program (default build/pgsim)"
    )
    played.add_argument(
        "--patience",
        type=_positive(float),
        default=1.0,
        help="stretches the quiet time that counts as rest, for a busy machine (default 1)",
    )
    parallel.add_argument(
        "--jobs", type=_positive(int), default=1, help="clusters at a time (default 1)"
    )
    drawn.add_argument(
        "--family", action="append", choices=families.FAMILIES, help="repeatable (default all)"
    )
    drawn.add_argument(
        "--count", type=_positive(int), default=10, help="scenarios per family (default 10)"
    )

    parser = argparse.ArgumentParser(
        prog="live-ray",
        description="Plays scenarios on a real local Ray cluster and compares them with pgsim.",
        epilog="Exit status: 0 agree, 1 disagree, 2 bad or unplayable input, 3 undecided.",
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def add(
        command: Callable[[argparse.Namespace], int], text: str, *shared: argparse.ArgumentParser
    ) -> argparse.ArgumentParser:
        name = command.__name__.lstrip("_")
        added = commands.add_parser(name, help=text, description=text, parents=[seeded, *shared])
        added.set_defaults(command=command)
        return added

    play = add(
        _play, "say whether what Ray does is among pgsim's outcomes", judged, played, parallel
    )
    play.add_argument("files", nargs="+", metavar="FILE", help="a file, a folder or -")
    play.add_argument("--save", metavar="JSONL", help="append the recordings to this file")
    add(_generate, "print random scenarios", drawn)
    add(_record, "play random scenarios and print what Ray did", drawn, played, parallel)
    reduce = add(_shrink, "reduce a disagreement and print its recording", judged, played)
    reduce.add_argument("file", metavar="FILE", help="a file with one scenario, or -")
    reduce.add_argument(
        "--tries", type=_positive(int), default=1, help="plays per candidate (default 1)"
    )
    return parser
