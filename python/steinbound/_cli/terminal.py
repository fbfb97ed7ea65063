"""Text on its way to a terminal. File names, column names and cells come from outside."""

import sys


def printable(text: str) -> str:
    """`text` with control characters, and any that the terminal cannot encode, spelled out."""
    spelled = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
    encoding = sys.stdout.encoding or "utf-8"
    return spelled.encode(encoding, "backslashreplace").decode(encoding)


def remark(message: str) -> None:
    """One line on standard error."""
    print(f"steinbound: {printable(message)}", file=sys.stderr, flush=True)
