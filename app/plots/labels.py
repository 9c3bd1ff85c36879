"""Names that fit the room that a plot has for them."""

import re
import textwrap
from collections.abc import Sequence
from itertools import takewhile


def short(name: str, width: int = 36) -> str:
    """Keeps both ends, since numbers and units come last."""
    tail = (width - 1) // 2
    return name if len(name) <= width else f"{name[: width - 1 - tail]}…{name[-tail:]}"


def distinct(names: Sequence[str], width: int) -> list[str]:
    """Each within `width`. Those that would read alike show where they differ, or their place."""
    texts = [short(name, width) for name in names]
    for text in {text for text in texts if texts.count(text) > 1}:
        twins = [at for at, other in enumerate(texts) if other == text]
        columns = zip(*(names[at] for at in twins), strict=False)
        shared = len(list(takewhile(lambda letters: len(set(letters)) == 1, columns)))
        start, head = max(0, shared - width // 4), text[: width // 4]
        for at in twins:
            texts[at] = f"{head}…{names[at][start : start + width - len(head) - 2]}…"
    return [
        f"{short(text, width - 4)} #{at}" if texts.count(text) > 1 else text
        for at, text in enumerate(texts, 1)
    ]


def folded(text: str, width: int) -> str:
    """In lines of `width`, broken between words even where _ or . joins them."""
    spaced = re.sub(r"(?<=[_./])(?=\D)", "\t", text)
    lines = textwrap.wrap(spaced, width, expand_tabs=False, replace_whitespace=False)
    return "\n".join(lines).replace("\t", "")
