"""Saved files: the envelope, loading, and the command's checkpoint."""
