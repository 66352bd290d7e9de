"""Columns' names, which a file may write with other spaces or case than the one before it."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

from bosco.data.spelling import BLANKS, folded


def tidy_name(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).strip(BLANKS).replace("\0", "").split())


def find_names(wanted: Iterable[str], names: Sequence[str]) -> dict[str, str]:
    """For each that has one: the name itself, or else the only one that differs in case or spaces."""
    wanted, exact = list(wanted), set(names)
    found = {name: name for name in wanted if name in exact}
    if len(found) < len(wanted):
        spare = [(folded(tidy_name(name)), name) for name in names if name not in found]
        counts, alike = Counter(key for key, _ in spare), dict(spare)
        keys = {name: folded(tidy_name(name)) for name in wanted if name not in found}
        counts.update(keys.values())
        found |= {name: alike[key] for name, key in keys.items() if counts[key] == 2 and key in alike}
    return found
