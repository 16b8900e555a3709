import os
import subprocess
import sys
import zipfile
from pathlib import Path

from support import files

ROOT = Path(__file__).parent.parent


def data_files(package):
    """Read every file of the package that is neither Python nor hidden."""
    found = {}
    for path in package.rglob("[!.]*"):
        if path.is_file() and path.suffix != ".py" and "__pycache__" not in path.parts:
            found[path.relative_to(package).as_posix()] = path.read_bytes()
    return found


def test_the_wheel_holds_every_data_file_and_runs_outside_the_checkout(home):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", home],
        cwd=ROOT,
        check=True,
    )
    zipfile.ZipFile(next(home.glob("*.whl"))).extractall(home / "site")
    assert files(home / "site/memnotes/vault-template") == files(ROOT / "vault-template")
    data, packed = data_files(ROOT / "memnotes"), data_files(home / "site/memnotes")
    assert {"py.typed", "recall/ranking/weights.json", "text/vocabulary.LICENSE"} <= set(data)
    assert [name for name in data if packed.get(name) != data[name]] == []
    code = """import memnotes
print(memnotes.__file__)
memnotes.Memory.init('v').add('I play the oboe.')"""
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
