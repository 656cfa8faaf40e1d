"""The `live-ray` command line."""

import argparse
import contextlib
import math
import signal
import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TextIO

from live import families, player, scenario
from live.errors import BadInputError, PlayError
from live.pgsim import DEFAULT_PROGRAM, Agreement, Pgsim
from live.playable import require_playable
from live.scenario import Json
from live.shrink import shrink
from live.tally import Tally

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
    sources = [_as_asked(source, options) for source in _read_playable(pgsim, options.files)]
    return _play_and_compare(pgsim, sources, options, shows_all=True)


def _replay(options: argparse.Namespace) -> int:
    pgsim, sources = Pgsim(options.pgsim), _generated(options)
    # A pgsim that is missing shows here, before any time is spent on Ray.
    pgsim.validate(sources[0])
    return _play_and_compare(pgsim, sources, options, shows_all=False)


def _judge(options: argparse.Namespace) -> int:
    pgsim = Pgsim(options.pgsim)
    recordings = _read_playable(pgsim, options.files)
    return _compare(pgsim, ((each["name"], each) for each in recordings), shows_all=False)


def _play_and_compare(
    pgsim: Pgsim, sources: list[Json], options: argparse.Namespace, *, shows_all: bool
) -> int:
    runs = _repeated(sources, options.repeat)
    with _open_for_saving(options.save) as saved, _recordings(runs, options) as recordings:

        def named() -> Iterator[tuple[str, Json | None]]:
            for run, recording in zip(runs, recordings, strict=True):
                if saved and recording:
                    print(scenario.one_line(recording), file=saved, flush=True)
                yield run["name"], recording

        return _compare(pgsim, named(), shows_all=shows_all)


def _compare(pgsim: Pgsim, runs: Iterable[tuple[str, Json | None]], *, shows_all: bool) -> int:
    tally = Tally(pgsim)
    for name, recording in runs:
        if recording is None:
            print(f"{name}: undecided (Ray did not play it)", flush=True)
            tally.add(None, Agreement.UNDECIDED)
            continue
        judgement = pgsim.judge(recording)
        tally.add(recording, judgement.agreement)
        if shows_all or judgement.agreement is not Agreement.AGREE:
            print(f"{name}: {judgement.agreement.value} ({judgement.verdict})", flush=True)
        for text in judgement.impossible:
            print(f"  seen on Ray, never in pgsim: {text}", flush=True)
    print(tally.summary())
    if tally.runs[Agreement.DISAGREE]:
        return DISAGREED
    return UNDECIDED if tally.runs[Agreement.UNDECIDED] else OK


def _generate(options: argparse.Namespace) -> int:
    for source in _generated(options):
        print(scenario.one_line(source))
    return OK


def _record(options: argparse.Namespace) -> int:
    status = OK
    with _recordings(_repeated(_generated(options), options.repeat), options) as recordings:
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
        _as_asked(families.generate(family, options.seed, case), options)
        for family in options.family or families.FAMILIES
        for case in range(options.count)
    ]


def _as_asked(source: Json, options: argparse.Namespace) -> Json:
    return {**source, "settled": True} if options.settled else source


def _repeated(sources: list[Json], times: int) -> list[Json]:
    """Each run has a name of its own, and so node ids of its own."""
    if times == 1:
        return sources
    return [{**each, "name": f"{each['name']}#{n + 1}"} for each in sources for n in range(times)]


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
    seeded, judged, played, series, drawn, paced, saving = (
        argparse.ArgumentParser(add_help=False) for _ in range(7)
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
    series.add_argument(
        "--repeat", type=_positive(int), default=1, help="plays of each scenario (default 1)"
    )
    paced.add_argument("--settled", action="store_true", help="pause for rest after every call")
    saving.add_argument("--save", metavar="JSONL", help="append the recordings to this file")
    series.add_argument(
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

    compared = (judged, played, series, paced, saving)
    play = add(_play, "say whether what Ray does is among pgsim's outcomes", *compared)
    add(_replay, "play the families and print the disagreements with pgsim", drawn, *compared)
    judge = add(_judge, "print the disagreements among recordings, without Ray", judged)
    for command in (play, judge):
        command.add_argument("files", nargs="+", metavar="FILE", help="a file, a folder or -")
    add(_generate, "print random scenarios", drawn, paced)
    add(_record, "play random scenarios and print what Ray did", drawn, played, series, paced)
    reduce = add(_shrink, "reduce a disagreement and print its recording", judged, played)
    reduce.add_argument("file", metavar="FILE", help="a file with one scenario, or -")
    reduce.add_argument(
        "--tries", type=_positive(int), default=1, help="plays per candidate (default 1)"
    )
    return parser
