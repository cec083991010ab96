"""Runs notebooks and writes the reports folder. docs/usage.md describes it."""
