"""Runs notebooks and writes the reports folder. docs/reports.md describes it."""
