import re
import subprocess
import sys
import tempfile
import unittest
import zipfile
from pathlib import Path

from tests.mesh import PATIENCE, Mesh, bare_environment

PROJECT = Path(__file__).parents[1]


class Package(unittest.TestCase):
    def run_there(self, *command: str | Path, **variables: str) -> str:
        environment = bare_environment(HOME=str(self.directory), **variables)
        done = subprocess.run(
            command,
            cwd=self.directory,
            env=environment,
            capture_output=True,
            text=True,
            timeout=4 * PATIENCE,
            check=False,
        )
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    def test_wheel_installs_offline_and_runs_the_readmes_examples(self) -> None:
        self.directory = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.run_there(sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", ".", PROJECT)
        (wheel,) = self.directory.glob("muster_sdk-*-py3-none-any.whl")
        with zipfile.ZipFile(wheel) as archive:
            self.assertIn("muster/py.typed", archive.namelist())
        self.run_there(sys.executable, "-m", "venv", "--without-pip", "venv")
        python = self.directory / "venv" / "bin" / "python"
        self.run_there(sys.executable, "-m", "pip", "--python", python, "install", "--no-index", wheel)

        mesh = self.enterContext(Mesh())
        examples = re.findall(r"```python\n(.*?)```", (PROJECT / "README.md").read_text(), re.DOTALL)
        printed = [self.run_there(python, "-c", example, MUSTER_URL=mesh.url) for example in examples]
        self.assertEqual(printed, ["{'version': 42}\n", "receipt-1\n"])
