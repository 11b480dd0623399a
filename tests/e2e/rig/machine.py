"""A throw-away home and project, with every agent pointed at the scripted model."""

import json
import os
import re
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .model import Model, Request, Step

# Generous, because it is only reached by a test that fails.
PATIENCE = 180


def wait_until(condition: Callable[[], object], describe: Callable[[], str]) -> None:
    deadline = time.monotonic() + PATIENCE
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(describe())
        time.sleep(0.2)


class Machine:
    def __init__(self, name: str) -> None:
        # Not under /tmp, where Codex refuses to keep its helper programs.
        self.root = Path(os.environ["E2E_RUN"]) / name
        self.home = self.root / "home"
        self.project = self.root / "my project"
        for folder in (self.home, self.project, self.root / "tmp"):
            folder.mkdir(parents=True)
        self.model = Model(self.root / "requests.jsonl")
        self.environment = {
            "HOME": str(self.home),
            "TMPDIR": str(self.root / "tmp"),
            "PATH": os.environ["PATH"],
            "SHELL": f"{os.environ['PATH']}/bash",
            "LANG": "C.UTF-8",
        }
        self.write(self.home / ".gitconfig", "[user]\nname = Tester\nemail = tester@example.com\n")
        self.run("git", "init", "-q", "-b", "main")
        self.run("git", "commit", "-q", "--allow-empty", "-m", "Start")

    def close(self) -> None:
        self.model.shutdown()
        self.model.server_close()

    @staticmethod
    def write(path: Path, content: object) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content, indent=2))

    def run(self, *command: str, status: int = 0) -> str:
        """Runs a command in the project and gives its standard output."""
        done = subprocess.run(
            command,
            cwd=self.project,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=PATIENCE,
            check=False,
        )
        report = f"{command} exited with {done.returncode}\n{done.stdout}\n{done.stderr}"
        with (self.root / "commands.log").open("a") as log:
            print(report, file=log)
        assert done.returncode == status, report
        return done.stdout

    def chapters(self, *arguments: str, status: int = 0) -> Any:  # noqa: ANN401
        """Runs git-chapters and gives its JSON."""
        return json.loads(self.run("git", "chapters", "--json", *arguments, status=status))

    def configure(self, settings: str) -> None:
        """The user's settings for git-chapters."""
        self.write(self.home / ".config/git-chapters/config.toml", settings)

    def latest_session(self) -> str:
        """The id of the session that wrote the newest chapter."""
        return str(re.findall(r"^session: \W?([\w-]+)", self.archived(), re.MULTILINE)[-1])

    def archived(self) -> str:
        """The text of every chapter."""
        top = Path(self.run("git", "rev-parse", "--show-toplevel").strip())
        files = sorted(top.glob(".dsh-chapters/*/chapters/*.md"))
        return "\n".join(file.read_text() for file in files)

    def scripted(self, act: Callable[[], object], *steps: Step) -> list[Request]:
        """The requests that the steps answered, once `act` has caused them all."""
        first = len(self.model.turns)
        self.model.steps.extend(steps)
        act()
        wait_until(lambda: not self.model.steps, lambda: f"never asked for {self.model.steps[0]}")
        return self.model.turns[first:]
