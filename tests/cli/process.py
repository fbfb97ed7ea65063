"""The command as a process of its own."""

import sys

COMMAND = [sys.executable, "-m", "steinbound"]


def with_prelude(code):
    """The command, after some Python has run in its process."""
    start = "from steinbound._cli.main import main; sys.exit(main())"
    return [sys.executable, "-c", f"import sys\n{code}\n{start}"]


def without(*packages):
    """The command as it is where these packages are not installed."""
    return with_prelude(f"sys.modules.update(dict.fromkeys({packages!r}))")
