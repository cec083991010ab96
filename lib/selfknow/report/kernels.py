"""Executes a notebook by papermill, in a fresh kernel of this very interpreter."""

# ruff: noqa: E402

import json
import os
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

# jsonschema would spend two seconds building a parser for IRIs, which no notebook holds.
_hidden = sys.modules.setdefault("rfc3987_syntax", None) is None  # type: ignore[arg-type]
try:
    import nbformat
finally:
    if _hidden:
        del sys.modules["rfc3987_syntax"]

import papermill
from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import AsyncKernelManager
from papermill.parameterize import parameterize_notebook

from selfknow.notebook.context import Render
from selfknow.plan import notebooks
from selfknow.project import project_root

# One thread each, since kernels run side by side; a fixed hash seed, so that sets come out in one order.
_STEADY = {
    **{f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL", "NUMEXPR")},
    "VECLIB_MAXIMUM_THREADS": "1",
    "PYTHONHASHSEED": "0",
    "MPLBACKEND": "module://matplotlib_inline.backend_inline",
    "PYDEVD_DISABLE_FILE_VALIDATION": "1",
}
_LONGEST_SOCKET_PATH = 100
_START_SECONDS = 300


class Kernel:
    """One kernel, with its sockets, log and IPython profile in `scratch`. Another thread may `kill` it."""

    def __init__(self, scratch: Path, render: Render) -> None:
        self.scratch, self.render = scratch, render
        self.env = {**_STEADY, **render.environment(), "IPYTHONDIR": str(scratch / "ipython")}
        self._process: Any = None
        self._killed = False

    def execute(self, path: Path, parameters: Mapping[str, Any], data: str = "") -> nbformat.NotebookNode:
        """Runs a notebook with these parameters, and returns it. Raises PapermillExecutionError if a cell fails.

        `data` is a data folder to show the render's run from.
        """
        notebook = nbformat.reads(json.dumps(notebooks.read(path)), as_version=4)
        notebook.metadata.papermill = {}
        for cell in notebook.cells:
            cell.metadata.setdefault("tags", [])
        if parameters or data:
            # papermill would turn a tuple or a range into a string.
            given = json.loads(json.dumps(dict(parameters), default=_as_json))
            notebook = parameterize_notebook(notebook, given, kernel_name="python3", language="python")
        if data:
            injected = next(cell for cell in notebook.cells if "injected-parameters" in cell.metadata.get("tags", []))
            injected.source += f"\nimport selfknow\ndata = selfknow.Recorded({data!r}, {self.render.run!r})"
        return papermill.execute_notebook(
            notebook,
            None,
            kernel_name="python3",
            progress_bar=False,
            start_timeout=_START_SECONDS,
            iopub_timeout=_START_SECONDS,
            shutdown_kernel="immediate",
            kernel_manager_class=self._manager(),
        )

    def kill(self) -> None:
        """Ends the kernel now, or as soon as it has started."""
        self._killed = True
        if self._process:
            with suppress(OSError):
                self._process.kill()

    def _manager(self) -> type[AsyncKernelManager]:
        """Returns a manager that sets the kernel's interpreter, folder and environment, which papermill cannot."""
        kernel = self
        command = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]

        class Manager(AsyncKernelManager):
            kernel_spec = KernelSpec(argv=command, language="python")

            async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
                self.connection_file = str(kernel.scratch / "kernel.json")
                sockets = kernel.scratch / "s"
                if os.name == "posix" and len(bytes(sockets)) < _LONGEST_SOCKET_PATH:
                    self.transport, self.ip = "ipc", str(sockets)
                else:
                    self.transport, self.ip = "tcp", "127.0.0.1"
                with (kernel.scratch / "kernel.log").open("wb") as log:
                    place = {"cwd": str(project_root()), "env": {**os.environ, **kernel.env}}
                    await super().start_kernel(**{**options, **place}, stdout=log, stderr=log)
                kernel._process = getattr(self.provisioner, "process", None)
                if kernel._killed:
                    kernel.kill()

        return Manager


def _as_json(value: object) -> object:
    """Returns a stand-in for a parameter that JSON cannot hold: a list for a range, and otherwise its text."""
    if isinstance(value, range):
        return list(value)
    return str(value)
