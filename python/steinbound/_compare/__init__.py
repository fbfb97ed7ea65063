"""Comparing two tables, column by column."""
