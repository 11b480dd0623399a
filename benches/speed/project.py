"""A scratch project with its own home, and a stopwatch for the programs run in it."""

import contextlib
import os
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

GIT = shutil.which("git") or "git"


class Project:
    def __init__(self, binary: Path, folder: Path) -> None:
        self.binary, self.folder = binary, folder
        folder.mkdir(parents=True)
        path = os.pathsep.join([str(binary.parent), str(Path(GIT).parent), os.defpath])
        self.environment = {"HOME": str(folder / ".git"), "PATH": path}
        self.git("init", "-q")
        self.git("config", "user.name", "Benchmark")
        self.git("config", "user.email", "benchmark@example.com")
        self.git("commit", "-q", "--allow-empty", "-m", "Start")

    def output(self, *command: str | Path, stdin: str = "") -> bytes:
        done = subprocess.run(
            command,
            cwd=self.folder,
            env=self.environment,
            input=stdin.encode(),
            capture_output=True,
            check=False,
        )
        if done.returncode != 0:
            raise RuntimeError(f"{command} failed: {done.stderr.decode()}")
        return done.stdout

    def seconds(self, *command: str | Path, stdin: str = "") -> float:
        started = time.perf_counter()
        self.output(*command, stdin=stdin)
        return time.perf_counter() - started

    def git(self, *arguments: str | Path) -> float:
        return self.seconds(GIT, *arguments)

    def chapters(self, *arguments: str | Path, stdin: str = "") -> float:
        return self.seconds(self.binary, *arguments, stdin=stdin)

    def await_upkeep(self) -> None:
        """Repacking that the set-up started would take a core from what is measured."""
        log = self.folder / ".git/chapters/cache/upkeep.log"
        with contextlib.suppress(FileNotFoundError):
            while not (complaint := log.read_text()):
                time.sleep(0.1)
            raise RuntimeError(complaint)

    def peak_megabytes(self, *arguments: str | Path) -> float:
        """By GNU time: a child of this interpreter would start at the interpreter's own size."""
        report = self.folder / ".git/peak"
        self.output("time", "-f", "%M", "-o", report, self.binary, *arguments)
        return int(report.read_text()) * 1024 / 1e6

    def megabytes_read(self, *arguments: str | Path) -> float:
        """By the kernel's count for a shell, which takes in its children's once they end."""
        script = '"$@" >/dev/null && grep rchar /proc/$$/io'
        return int(self.output("sh", "-c", script, "sh", self.binary, *arguments).split()[1]) / 1e6

    def megabytes(self, folder: str) -> float:
        files = (path for path in (self.folder / folder).rglob("*") if path.is_file())
        return sum(path.stat().st_size for path in files) / 1e6


def medians(rounds: int, *measures: Callable[[], float]) -> list[float]:
    """Takes the measures in turn, so that a busy moment falls on all of them alike."""
    os.sync()
    samples = [[measure() for measure in measures] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*samples, strict=True)]
