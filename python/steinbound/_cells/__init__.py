"""Comparing measures that are known by their cells: sketches, monitors, and samples with a law."""
