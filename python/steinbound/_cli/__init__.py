"""The `steinbound` command. `main` says what a subcommand's module provides."""
