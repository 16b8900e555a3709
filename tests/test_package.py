import os
import subprocess
import sys
import zipfile
from pathlib import Path

from support import files

ROOT = Path(__file__).parent.parent


def test_the_wheel_holds_the_template_and_runs_outside_the_checkout(home):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", home],
        cwd=ROOT,
        check=True,
    )
    zipfile.ZipFile(next(home.glob("*.whl"))).extractall(home / "site")
    assert files(home / "site/memnotes/vault-template") == files(ROOT / "vault-template")
    assert (home / "site/memnotes/py.typed").exists()
    code = "import memnotes; print(memnotes.__file__); memnotes.Memory.init('v').add('I play the oboe.')"
    environment = {
        **os.environ,
        "PYTHONPATH": str(home / "site"),
        "PYTHONPYCACHEPREFIX": str(home / "bytecode"),
    }
    done = subprocess.run(
        [sys.executable, "-c", code], env=environment, capture_output=True, text=True
    )
    assert (Path(done.stdout.strip()).parent, done.stderr) == (home / "site/memnotes", "")
    assert (home / "v/templates/fact.md").exists()
