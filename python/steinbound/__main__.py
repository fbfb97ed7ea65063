"""``python -m steinbound``."""

from steinbound._cli.main import main

raise SystemExit(main())
