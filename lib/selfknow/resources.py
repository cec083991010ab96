"""Finds notebooks, prompts and presets. A copy in the working folder wins over the packaged one."""

import tomllib
from pathlib import Path
from typing import Any

from selfknow.errors import InputError

# The command line asks in its own process, and tells each notebook's kernel which stored run to show.
REPLAY, DATA = "SELFKNOW_REPLAY", "SELFKNOW_DATA"
AD_HOC = "python"  # stands for the notebook in the manifest of a run that has none

_HERE = Path(__file__).parent
PACKAGED = _HERE / "packaged" if (_HERE / "packaged" / "notebooks").is_dir() else _HERE.parent.parent


def project_root() -> Path:
    """The working folder, or its parent inside `notebooks/`, where JupyterLab starts its kernels."""
    here = Path.cwd()
    return here.parent if here.name == "notebooks" else here


def files(folder: str, suffix: str) -> dict[str, Path]:
    """The files of a folder such as `data/prompts`, by name without the suffix."""
    found = {path.stem: path for root in (PACKAGED, project_root()) for path in (root / folder).glob(f"*{suffix}")}
    return dict(sorted(found.items()))


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path} is not valid TOML in UTF-8: {error}") from error
