"""The peers' own environment, so that their pins never touch ours."""

import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

FOLDER = Path(__file__).parent / ".peers"
PEERS = ["inspect-ai", "openai", "math-verify"]


def python() -> Path:
    """The peers' interpreter, built on first use."""
    interpreter, ready = FOLDER / "bin" / "python", FOLDER / "ready"
    if not ready.exists():
        venv.create(FOLDER, with_pip=True, clear=True)
        pip = [interpreter, "-m", "pip", "install", "--quiet"]
        subprocess.run([*pip, *PEERS], check=True, stdout=sys.stderr)
        subprocess.run([*pip, "--no-deps", "accelerate"], check=True, stdout=sys.stderr)
        # Our packages come last on its path, so both sides run the very same torch and transformers.
        next(FOLDER.glob("lib/*/site-packages")).joinpath("ours.pth").write_text(sysconfig.get_path("purelib") + "\n")
        ready.touch()
    return interpreter
