import shutil
import subprocess
import sys
import zipfile

from commands import ROOT

FOLDERS = {"api": "foldproof", **{name: f"foldproof/{name}" for name in ("cli", "rewrites", "semantics", "validator")}}


def test_the_wheel_holds_every_file_and_runs_outside_the_checkout(tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    for folder in FOLDERS:
        shutil.copytree(ROOT / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__", ".*"))
    files = {
        f"{FOLDERS[folder]}/{file.relative_to(source / folder)}"
        for folder in FOLDERS
        for file in (source / folder).rglob("*")
        if file.is_file()
    }
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, source]
    subprocess.run(build, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert {name for name in wheel.namelist() if ".dist-info/" not in name} == files
        wheel.extractall(site)
    # With -S, the checkout's editable install is not there to fill any gap.
    libraries = [folder for folder in sys.path if folder.endswith("-packages")]
    command = [sys.executable, "-S", "-m", "foldproof", "check", ROOT / "examples/divu.mlir"]
    done = subprocess.run(
        command,
        cwd=site,
        env={"PYTHONPATH": ":".join(libraries), "FOLDPROOF_NO_CACHE": "1"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1 and "1 refuted" in done.stdout
