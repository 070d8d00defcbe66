"""Text that is the same on many devices but for a few words. It is rendered once with blanks, then filled for each."""

import re
from collections.abc import Sequence

# YAML and JSON write a blank as it is, and no name or alias can hold a comma.
_BLANK = re.compile(r"BLANK,([0-9]+),")


def blanks(count: int) -> list[str]:
    return [f"BLANK,{number}," for number in range(count)]


class Form:
    def __init__(self, text: str) -> None:
        self._pieces = _BLANK.split(text)
        self._numbers = list(map(int, self._pieces[1::2]))

    def fill(self, words: Sequence[str]) -> str:
        """The words stand in the order of `blanks`. They go in as they are, so they must need no quoting."""
        pieces = self._pieces.copy()
        pieces[1::2] = [words[number] for number in self._numbers]
        return "".join(pieces)
