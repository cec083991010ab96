"""The peers' own environment, so that their pins never touch ours."""

import subprocess
import sys
import sysconfig
import venv
from pathlib import Path
from typing import Any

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


def inspect_replies(model: Any, prompts: list[str], folder: str, **settings: Any) -> list[str]:
    """One Inspect evaluation, with no scorer and no display. It runs in the peers' interpreter."""
    import inspect_ai
    from inspect_ai.dataset import Sample

    task = inspect_ai.Task([Sample(prompt, id=index + 1) for index, prompt in enumerate(prompts)])
    (log,) = inspect_ai.eval(task, model, log_dir=folder, display="none", log_realtime=False, **settings)
    if log.status != "success":
        sys.exit(f"Inspect failed: {log.error and log.error.traceback}")
    return [sample.output.completion for sample in sorted(log.samples, key=lambda sample: sample.id)]
