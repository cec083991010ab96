"""Imports go one way."""

import subprocess
import sys
from pathlib import Path

from support.project import ROOT


def test_each_part_imports_only_from_those_below_it():
    command = [Path(sys.executable).with_name("lint-imports"), "--no-cache"]
    linted = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert linted.returncode == 0, linted.stdout
