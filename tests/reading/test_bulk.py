import subprocess
import sys

SCRIPT = """
import selfknow as sk
from selfknow.reading import bulk

print("begun")
sk.run("simulated:calibrated", sk.multiplication(range(2, 8), 5), ["forecast", "rigor"], data="runs")
alone = sk.load("runs")
bulk._WORTH_WORKERS, bulk._CHUNK = 1, 7
print(len(alone), sk.load("runs").equals(alone))
"""


def test_workers_give_the_same_table_and_never_run_the_users_script_again(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    assert subprocess.check_output([sys.executable, "script.py"], cwd=tmp_path).split() == [b"begun", b"60", b"True"]
