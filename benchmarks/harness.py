"""Time a peer and priorwise alternately in one process, and print the ratio."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

PLAIN = 1 / 1.2  # the target where both sides are a few array operations
OUR_SECONDS, PEER_SECONDS = 4, 1
ROUNDS = 5
ENOUGH_SECONDS = 1.5


@dataclass(frozen=True)
class Race:
    """One job, done two ways.

    A slow peer may do only a ``share`` of the job; its time is scaled up. ``error`` takes
    (ours, theirs) and returns the worst error, or words for it. ``target`` is the least
    ratio of the peer's time to ours that is wanted.
    """

    name: str
    ours: Callable[[], Any]
    peer_name: str
    peer: Callable[[], Any]
    target: float = 2.0
    error: Callable[[Any, Any], float | str] | None = None
    share: float = 1.0
    repeats: int = 1
    """Calls to time together, for a job of microseconds."""


class Later(NamedTuple):
    """A race that takes time to set up, and so is set up only if it is wanted."""

    name: str
    make: Callable[[], Race]


def affordable(job_of: Callable[[int], Callable[[], Any]], most: int, seconds: float) -> int:
    """The largest power of ten, up to ``most``, at which a job takes about ``seconds`` or less."""
    size = min(most, 10)
    while size < most:
        job = job_of(size)
        if all(timed(job)[0] > seconds / 10 for _ in range(2)):  # the first may fit a series
            break
        size *= 10
    return size


def timed(job: Callable[[], Any], repeats: int = 1) -> tuple[float, Any]:
    start = time.perf_counter()
    for _ in range(repeats):
        result = job()
    return (time.perf_counter() - start) / repeats, result


def relative_error(ours: Any, theirs: Any) -> float:
    """The worst relative difference, over the rows that the peer did."""
    theirs = np.asarray(theirs, float)
    ours = np.asarray(ours, float)
    if theirs.ndim:
        ours = ours[..., : theirs.shape[-1]]
    return float(np.max(abs(ours - theirs) / np.maximum(abs(theirs), 1e-300)))


def duration(seconds: float) -> str:
    unit, scale = ("µs", 1e6) if seconds < 1e-3 else ("ms", 1e3) if seconds < 1 else ("s", 1)
    return f"{seconds * scale:.3g} {unit}"


HEADER = (
    "| job | priorwise | first call | peer | its time | ratio | target | worst error |\n"
    "|---|--:|--:|---|--:|--:|--:|---|"
)


def run(race: Race) -> bool:
    """Print the race's row, with the best time of each side. True if it met its target."""
    our_times, peer_times, started = [], [], time.perf_counter()
    for done in range(ROUNDS):
        if done >= 2 and time.perf_counter() - started > ENOUGH_SECONDS:
            break
        seconds, theirs = timed(race.peer, race.repeats)
        peer_times.append(seconds / race.share)
        seconds, ours = timed(race.ours, race.repeats)
        our_times.append(seconds)
    ratio = min(peer_times) / min(our_times)
    error = race.error(ours, theirs) if race.error else ""
    cells = [
        race.name,
        duration(min(our_times)),
        duration(our_times[0]),
        race.peer_name,
        duration(min(peer_times)),
        f"{ratio:,.0f}×" if ratio >= 10 else f"{ratio:.2f}×",
        f"{race.target:.3g}×".replace("1e+03", "1,000")
        + ("" if ratio >= race.target else " missed"),
        error if isinstance(error, str) else f"{error:.0e}",
    ]
    print(f"| {' | '.join(cells)} |", flush=True)
    return ratio >= race.target
