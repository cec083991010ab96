"""The built package, installed away from the checkout."""

import re
import subprocess
import sys
import sysconfig
import venv
import zipfile
from email import message_from_bytes
from pathlib import Path

from support.project import ROOT


def test_the_wheel_runs_a_study_in_an_empty_folder_without_torch(tmp_path):
    def call(*command, **options):
        return subprocess.run(command, capture_output=True, text=True, **options)

    built = call(sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, ROOT)
    assert built.returncode == 0, built.stderr
    (wheel,) = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        metadata = message_from_bytes(archive.read(next(n for n in archive.namelist() if n.endswith("METADATA"))))
        assert all("extra" in need for need in metadata.get_all("Requires-Dist") if need.startswith("torch"))
        venv.create(tmp_path / "env")
        site = next((tmp_path / "env").glob("lib/*/site-packages"))
        archive.extractall(site)
    for dependency in Path(sysconfig.get_path("purelib")).iterdir():
        if not re.search(r"torch|transformers|selfknow|\.pth$", dependency.name):
            (site / dependency.name).symlink_to(dependency)
    (tmp_path / "env" / "share").symlink_to(Path(sys.prefix, "share"))

    (work := tmp_path / "work").mkdir()
    python = tmp_path / "env" / "bin" / "python"
    assert call(python, "-c", "import selfknow; print(selfknow.__file__)", cwd=work).stdout.startswith(str(site))
    refused = call(python, "-m", "selfknow", "run", cwd=work)
    assert (refused.returncode, "selfknow[local]" in refused.stderr) == (2, True)
    ran = call(python, "-m", "selfknow", "run", "03", "--model", "simulated:constant", "--preset", "smoke", cwd=work)
    assert ran.returncode == 0, ran.stderr
    assert (work / "reports/latest/03_assessment_vs_performance.html").is_file()
