"""Installs the pinned agents, and makes the only folder that the tests have on their PATH."""

import os
import platform
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

PLATFORM = "linux-arm64" if platform.machine() == "aarch64" else "linux-x64"

TOOLS = "bash bwrap cat env git ip ls seq sh tmux tr true uname unshare".split()  # noqa: SIM905


@dataclass(frozen=True)
class Agent:
    name: str
    version: str
    package: str
    program: str
    from_pypi: bool = False

    def install(self, cache: Path) -> Path:
        folder = cache / f"{self.name}-{self.version}"
        complete = folder / "complete"
        if not complete.exists():
            print(f"installing {self.package} {self.version}", file=sys.stderr)
            shutil.rmtree(folder, ignore_errors=True)
            for command in self._commands(folder):
                subprocess.run(command, check=True)
            complete.touch()
        return folder / self.program

    def _commands(self, folder: Path) -> list[list[str]]:
        if self.from_pypi:
            return [
                [sys.executable, "-m", "venv", str(folder)],
                [str(folder / "bin/pip"), "install", "-q", f"{self.package}=={self.version}"],
            ]
        quiet = ["--ignore-scripts", "--no-audit", "--no-fund"]
        return [
            ["npm", "install", "--prefix", str(folder), *quiet, f"{self.package}@{self.version}"]
        ]


AGENTS = [
    Agent("dsh", "0.2.1rc2", "deepseek-harness-sdk", "bin/dsh", from_pypi=True),
    Agent(
        "claude-code",
        "2.1.358",
        "@anthropic-ai/claude-code",
        f"node_modules/@anthropic-ai/claude-code-{PLATFORM}/claude",
    ),
    Agent("codex", "0.177.3", "@openai/codex", "node_modules/.bin/codex"),
    Agent("gemini", "0.72.0", "@google/gemini-cli", "node_modules/.bin/gemini"),
    Agent("opencode", "1.19.5", "opencode-ai", f"node_modules/opencode-{PLATFORM}/bin/opencode"),
    Agent("pi", "1.11.0", "@earendil-works/pi-coding-agent", "node_modules/.bin/pi"),
    Agent(
        "copilot", "1.0.102", "@github/copilot", f"node_modules/@github/copilot-{PLATFORM}/copilot"
    ),
    Agent("qwen", "0.24.4", "@qwen-code/qwen-code", "node_modules/.bin/qwen"),
    Agent(
        "kilo",
        "7.7.9",
        f"@kilocode/cli-{PLATFORM}",
        f"node_modules/@kilocode/cli-{PLATFORM}/bin/kilo",
    ),
    # pi and Qwen Code need a newer one than distributions have.
    Agent("node", "22.24.0", f"node-{PLATFORM}", f"node_modules/node-{PLATFORM}/bin/node"),
]


def link(folder: Path, cache: Path, product: Path) -> None:
    """Links programs one by one, so that no agent that the user installed can be reached."""
    folder.mkdir(parents=True)
    search = os.pathsep.join([*os.get_exec_path(), "/usr/sbin", "/sbin"])
    for tool in TOOLS:
        found = shutil.which(tool, path=search) or sys.exit(f"the tests need `{tool}`; install it")
        (folder / tool).symlink_to(found)
    for agent in AGENTS:
        program = agent.install(cache)
        (folder / program.name).symlink_to(program)
    # A copy, so that a build in the meantime cannot change what is being tested.
    shutil.copy(product, folder / "git-chapters")
