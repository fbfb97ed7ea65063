"""The rows of Stan's output that are not draws."""

import re
from collections.abc import Iterable, Iterator, Sequence

from steinbound._cli.files.text.blocks import Block


def rows_before_draws(preamble: Sequence[str], names: Sequence[str]) -> tuple[int, str]:
    """How many there are by the settings above the header, and words for them."""
    pairs = (re.match(r"#\s*(\w+)\s*=\s*(\w+)", line) for line in preamble)
    settings = {pair[1]: pair[2].lower() for pair in pairs if pair}
    if "lp__" not in names or settings.get("algorithm") == "fixed_param":
        return 0, ""
    if settings.get("method") == "variational":
        return 1, "Stan's variational mean"
    warmup, thin = settings.get("num_warmup", settings.get("warmup", "")), settings.get("thin", "1")
    if settings.get("save_warmup") in ("1", "true") and (warmup + thin).isdecimal() and warmup:
        return -(-int(warmup) // max(int(thin), 1)), "Stan's warm-up"
    return 0, ""


def past_rows(blocks: Iterable[Block | None], count: int) -> Iterator[Block | None]:
    """Without the first `count` rows. There are fewer if someone has cut the warm-up out."""
    for block in blocks:
        if block and count:
            last = block.start
            for line in block.each_line():
                last += 1
                count -= bool(line.strip()) and not line.startswith("#")
                if not count or line.startswith("# Adaptation terminated"):
                    count = 0
                    break
            block = block.within(last, None)
        yield block if block and block.data else None
