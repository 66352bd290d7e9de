"""The levels of a category, or the classes of a target, among the spellings of a training file."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection

from bosco.data import Column, Notation
from bosco.data.spelling import LEVEL_GAPS, folded, trimmed
from bosco.data.text.columns import TextColumn

PLACES = frozenset(["EU", "EMEA", "APAC", "LATAM", "AF", "ZA", "OC"])  # beside these, NA is a place too
SLIP_SHARE = 0.1


def find_levels(
    name: str, column: TextColumn, missing: tuple[str, ...], not_missing: Collection[str]
) -> Column:
    """Spellings that differ only in case or spaces are one level, under the commonest of them."""
    written, counts = column.as_written().levels or [], Counter[str]()
    texts = list(map(trimmed, written))
    if not any(re.fullmatch(r"-?[0-9]+\.(0[0-9]+|[1-9][0-9]*)", text) for text in texts):
        texts = [
            re.sub(r"^(-?[1-9][0-9]*|0)\.0$", r"\1", text) if text.endswith(".0") else text for text in texts
        ]
    gaps = LEVEL_GAPS.difference(not_missing, () if PLACES.isdisjoint(texts) else ["NA"]).union(missing)
    for text, count in zip(texts, column.counts.tolist(), strict=True):
        if text not in gaps:
            counts[text] += count
    alike = defaultdict[str, list[str]](list)
    for text in sorted(counts, key=lambda text: (-counts[text], text)):
        alike[folded(text)].append(text)
    twins = [group for group in alike.values() if len(group) > 1]
    levels = set(counts) if _case_counts(twins, counts) else {group[0] for group in alike.values()}
    spellings = sorted(
        cell for cell, text in zip(written, texts, strict=True) if cell not in levels and text not in gaps
    )
    notation = Notation(missing, spellings=tuple(spellings))
    return Column(
        name, "category" if levels else "number", tuple(sorted(levels)), empty=not levels, notation=notation
    )


def _case_counts(twins: list[list[str]], counts: Counter[str]) -> bool:
    """In codes such as AA, Aa and aa, where each spelling is too common to be a slip."""
    are_codes = all(len(first) <= 2 or re.fullmatch(r"\S*\d\S*", first) for first, *_ in twins)
    n_rows, n_commonest = (sum(counts[text] for group in twins for text in group[:end]) for end in (None, 1))
    return are_codes and n_rows - n_commonest > SLIP_SHARE * n_rows
