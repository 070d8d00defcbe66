"""Matches the patterns of house rules against lines, within a limit on time.

A pattern such as `(.*)*!` backtracks for years, and a pull request can write one. `re` heeds signals while it matches,
so a timer ends it. The `regex` package has a timeout of its own, but runs out of memory compiling nested repeats.
"""

import re
import signal
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress

MAX_SECONDS = 10  # of CPU, for all patterns on all of a fabric's files


class OutOfTime(Exception):
    def __init__(self, slowest: re.Pattern[str]) -> None:
        self.slowest = slowest


class Matcher:
    """Most lines are the same on every switch, and each is tried once."""

    def __init__(self) -> None:
        self._tried: dict[re.Pattern[str], set[str]] = defaultdict(set)
        self._matched: dict[re.Pattern[str], set[str]] = defaultdict(set)
        self._spent: dict[re.Pattern[str], float] = defaultdict(float)
        self._left: float = MAX_SECONDS

    def matching(self, pattern: re.Pattern[str], lines: set[str]) -> set[str]:
        if new := lines - self._tried[pattern]:
            start, finished = time.process_time(), False
            with suppress(TimeoutError), _timer(self._left):
                self._matched[pattern].update(filter(pattern.match, new))
                finished = True
            spent = time.process_time() - start
            self._spent[pattern] += spent
            self._left -= spent
            if not finished or self._left <= 0:
                raise OutOfTime(max(self._spent, key=self._spent.__getitem__))
            self._tried[pattern] |= new
        return lines & self._matched[pattern]


@contextmanager
def _timer(seconds: float) -> Iterator[None]:
    """Raises TimeoutError after that much CPU time. Python gives signals to the main thread alone."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    handler = signal.signal(signal.SIGVTALRM, _interrupt)
    try:
        signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, handler)


def _interrupt(*_: object) -> None:
    raise TimeoutError
