#!/usr/bin/env python3
"""Runs git-chapters inside the real agents, against a scripted model.

    python3 tests/e2e/run.py [unittest arguments, such as -k plan]

Builds the program and installs the pinned agents, then runs the tests with no network but loopback.
$CHAPTERS_BINARY names a program to test in place of a fresh build.
Needs Linux, cargo, npm, tmux, iproute2 and bubblewrap.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from rig import programs

SUITE = Path(__file__).resolve().parent


def build() -> Path:
    """The program under test: $CHAPTERS_BINARY, else a fresh debug build."""
    if given := os.environ.get("CHAPTERS_BINARY"):
        return Path(given).resolve()
    command = [
        "cargo",
        "build",
        "--bin",
        "git-chapters",
        "--message-format=json-render-diagnostics",
    ]
    built = subprocess.run(command, cwd=SUITE, check=True, stdout=subprocess.PIPE, text=True)
    messages = map(json.loads, built.stdout.splitlines())
    return next(Path(m["executable"]) for m in messages if m.get("executable"))


def main() -> int:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "git-chapters-e2e"
    cache.mkdir(parents=True, exist_ok=True)
    run = Path(tempfile.mkdtemp(prefix="run-", dir=cache))
    programs.link(run / "bin", cache, build())

    # The process namespace ends whatever an agent leaves running, such as Codex's daemon.
    isolate = ["--map-root-user", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
    tests = [sys.executable, "-B", "-m", "unittest", "discover", "-v", *sys.argv[1:]]
    command = [
        str(run / "bin/unshare"),
        *isolate,
        "sh",
        "-c",
        'ip link set lo up && "$@"',
        "sh",
        *tests,
    ]
    environment = {"PATH": str(run / "bin"), "E2E_RUN": str(run), "LANG": "C.UTF-8"}
    status = subprocess.run(command, cwd=SUITE, env=environment, check=False).returncode
    if status:
        print(f"Each test's home, project and requests are in {run}", file=sys.stderr)
    else:
        shutil.rmtree(run)
    return status


if __name__ == "__main__":
    sys.exit(main())
