"""Exact distances between a sample and a sample or a law."""
