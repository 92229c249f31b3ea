import os
import tempfile

# Set at import, so that it holds for what test modules do while they are collected, and for the commands they start.
_cache = tempfile.TemporaryDirectory(prefix="foldproof-tests-")
os.environ["XDG_CACHE_HOME"] = _cache.name
os.environ["FOLDPROOF_NO_CACHE"] = "1"
for _name in ("FOLDPROOF_CACHE_DIR", "FORCE_COLOR", "NO_COLOR"):
    os.environ.pop(_name, None)


def pytest_unconfigure():
    _cache.cleanup()
