"""Values that are not among a category's levels: the same level in another form, a misspelling, or new."""

# This source is also copied into exported modules, so it needs only the standard library of Python 3.10.
import re
import unicodedata
from collections.abc import Collection, Sequence
from typing import Any

# If this many levels differ from another only in spelling, they are codes in which the spelling counts.
_MANY_ALIKE = 10
# What stands for "no value" in a file. "None" and "-" are often levels, so are gaps only among values.
LEVEL_GAPS = frozenset(
    ["", "?", "NA", "N/A", "n/a", "<NA>", "NaN", "nan", "NULL", "null", r"\N"]
    + [
        f"#{error}"
        for error in ("N/A", "DIV/0!", "VALUE!", "REF!", "NAME?", "NUM!", "NULL!", "SPILL!", "CALC!")
    ]
)
VALUE_GAPS = LEVEL_GAPS | {"na", "N/a", "n.a.", "N.A.", "NAN", "Nan", "-nan", "NaT", "Null", "None", "none"}
VALUE_GAPS |= {"missing", ".", "..", "-", "--", "\N{EN DASH}", "\N{EM DASH}"}
# Spaces of every width, and the invisible marks that come along with text copied from a page.
BLANKS = " \t\n\v\f\r\x85\xa0\u1680\u205f\u2060\u3000\ufeff"
BLANKS += "".join(map(chr, [*range(0x2000, 0x200C), 0x200E, 0x200F, *range(0x2028, 0x2030)]))


def trimmed(text: str) -> str:
    return unicodedata.normalize("NFC", text.strip(BLANKS))


def folded(text: str) -> str:
    """Without case, width or spare spaces."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def _exact_text(value: Any) -> str:
    """Whole numbers lose their ".0", also in an interval: one gap in a column turns them all into floats."""
    return re.sub(r"(?<=[0-9])\.0(?=$|, |[\])]$)", "", str(value))


def _loose_text(value: Any) -> str:
    """Without case, spare spaces, or the zeros around a number."""
    text = folded(_exact_text(value))
    number = re.fullmatch(r"(-?)([0-9]+)(?:\.([0-9]+))?", text)
    return f"{number[1]}0{number[2].lstrip('0')}.{(number[3] or '').rstrip('0')}0" if number else text


def _is_same(value: Any, level: Any) -> bool:
    """Two texts must be intervals: "1.0" and "1" may be two versions or codes."""
    if isinstance(value, str) and isinstance(level, str) and not value.startswith(("(", "[")):
        return False
    return _exact_text(value) == _exact_text(level)


class SpellingError(ValueError):
    """A value is a level but for its spelling."""


class Spellings:
    """A column's levels, by how they are spelt."""

    def __init__(self, name: str, levels: Sequence[Any]) -> None:
        self._name, self._levels = name, levels
        self._alike: dict[str, list[int]] = {}
        for position, level in enumerate(levels):
            self._alike.setdefault(_loose_text(level), []).append(position)
        self._spelling_counts = len(levels) - len(self._alike) >= _MANY_ALIKE

    def position(self, value: Any) -> float:
        """The position of the level that a value stands for, though it equals none. NaN if it is new."""
        alike = self._alike.get(_loose_text(value), [])
        same = [position for position in alike if _is_same(value, self._levels[position])]
        if len(same) == 1:
            return same[0]
        if not alike or self._spelling_counts:
            return float("nan")
        level = self._levels[alike[0]]
        look_alike = len({unicodedata.normalize("NFC", str(one)) for one in (value, level)}) == 1
        show = ascii if look_alike else repr
        raise SpellingError(
            f"Column {self._name!r} holds {show(value)}, where training had {show(level)}. Spell it as in "
            "training or, if it is really another level, make it missing."
        )


class FileSpellings(Spellings):
    """The levels of a column that came from a file, where a value means the only level that it is like."""

    def __init__(self, name: str, levels: Sequence[Any], missing: Collection[str]) -> None:
        super().__init__(name, levels)
        self._exact: dict[str, float] = dict.fromkeys(LEVEL_GAPS, float("nan"))
        for spell in (trimmed, str):
            self._exact |= {spell(str(level)): position for position, level in enumerate(levels)}
        self._exact |= dict.fromkeys(missing, float("nan"))
        # SQLite holds booleans as numbers, and DuckDB takes yes and no, or T and F, for booleans.
        for number, word in enumerate(("false", "true")):
            self._alike.setdefault(_loose_text(number), self._alike.get(word, []))
        for words in ({"no", "yes"}, {"f", "t"}):
            for truth, word in zip(
                ("false", "true"), sorted(words) if words <= self._alike.keys() else (), strict=False
            ):
                self._alike.setdefault(truth, self._alike[word])

    def position(self, value: Any) -> float:
        text = trimmed(str(value))
        for spelling in (str(value), text, _exact_text(text)):
            if spelling in self._exact:
                return self._exact[spelling]
        alike = self._alike.get(_loose_text(text), [])
        return alike[0] if len(alike) == 1 else float("nan")
