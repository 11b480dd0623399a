"""How each agent is pointed at the model, and run for one turn without a terminal."""

import json
from pathlib import Path

from .machine import Machine
from .model import Request, Step
from .terminal import Terminal
from .wire import Call


class Agent:
    name: str
    shell_tool: str
    read_tool = "read"
    write_tool = "write"
    path_key = "file_path"
    plan_mode_words: str
    """What the agent tells the model in plan mode, and only then."""

    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self.configure()

    def configure(self) -> None:
        raise NotImplementedError

    def command(self, prompt: str, session: str | None) -> list[str]:
        raise NotImplementedError

    def install(self) -> None:
        self.machine.chapters("install", self.name)
        self.trust_hooks()

    def trust_hooks(self) -> None:
        """Answers what the agent asks about new hooks."""

    def turn(self, prompt: str, *steps: Step, session: str | None = None) -> list[Request]:
        """One turn, in a new session or in the one with this id."""
        return self.machine.scripted(
            lambda: self.machine.run(*self.command(prompt, session)), *steps
        )

    def shell(self, command: str) -> Call:
        return Call(self.shell_tool, {"description": "Run it", "command": command})

    def write(self, name: str, text: str) -> Call:
        return Call(
            self.write_tool, {self.path_key: str(self.machine.project / name), "content": text}
        )

    def read(self, path: str) -> Call:
        """The agent's own way to open a file, by a path from where it runs."""
        return Call(self.read_tool, {self.path_key: str(self.machine.project / path)})

    def plan_task(self, task: str) -> Call:
        """Puts one open task on the agent's list."""
        raise NotImplementedError

    def narrow(self) -> int:
        """Sets the smallest window in which the agent works, and gives it."""
        raise NotImplementedError


class ClaudeCode(Agent):
    name = "claude-code"
    shell_tool = "Bash"
    read_tool = "Read"
    write_tool = "Write"
    plan_mode_words = "Plan mode is active"

    def configure(self) -> None:
        machine = self.machine
        machine.environment |= {
            "ANTHROPIC_BASE_URL": machine.model.url,
            "ANTHROPIC_API_KEY": "dummy",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_TMPDIR": machine.environment["TMPDIR"],
            "DISABLE_AUTOUPDATER": "1",
            "DISABLE_TELEMETRY": "1",
        }
        state = {
            "hasCompletedOnboarding": True,
            "customApiKeyResponses": {"approved": ["dummy"], "rejected": []},
            "projects": {str(machine.project): {"hasTrustDialogAccepted": True}},
        }
        machine.write(machine.home / ".claude.json", state)
        permissions = {"defaultMode": "default", "allow": ["Bash", "Write", "mcp__chapters"]}
        machine.write(machine.home / ".claude/settings.json", {"permissions": permissions})

    def command(self, prompt: str, session: str | None) -> list[str]:
        return ["claude", "-p", prompt, *(["--resume", session] if session else [])]

    def plan_task(self, task: str) -> Call:
        return Call("TaskCreate", {"subject": task, "description": "Soon."})

    def narrow(self) -> int:
        self.machine.environment |= {
            "ANTHROPIC_MODEL": "local",
            "CLAUDE_CODE_MAX_CONTEXT_TOKENS": "48000",
            "CLAUDE_CODE_ENABLE_TODO_TOOLS": "1",
            "CLAUDE_CODE_MAX_OUTPUT_TOKENS": "4000",
        }
        return 48_000


class Codex(Agent):
    name = "codex"
    plan_mode_words = "# Plan Mode"

    def configure(self) -> None:
        machine = self.machine
        machine.environment["SCRIPTED_KEY"] = "dummy"
        settings = [
            'model_provider = "scripted"',
            "check_for_update_on_startup = false",
            "analytics.enabled = false",
            "features = { plugins = false, apps = false, daemon_auto_start = false }",
            "[model_providers.scripted]",
            'name = "scripted"',
            f'base_url = "{machine.model.url}/v1"',
            'env_key = "SCRIPTED_KEY"',
            'wire_api = "responses"',
            f"[projects.{json.dumps(str(machine.project))}]",
            'trust_level = "trusted"',
        ]
        machine.write(machine.home / ".codex/config.toml", "\n".join(settings) + "\n")

    def command(self, prompt: str, session: str | None) -> list[str]:
        return ["codex", "exec", *(["resume", session] if session else []), prompt]

    def shell(self, command: str) -> Call:
        # A login shell would have another PATH.
        return Call("exec_command", {"cmd": command, "login": False})

    def write(self, name: str, text: str) -> Call:
        patch = f"*** Begin Patch\n*** Add File: {name}\n+{text}\n*** End Patch"
        return self.shell(f"apply_patch <<'EOF'\n{patch}\nEOF")

    def read(self, path: str) -> Call:
        return self.shell(f"cat {path}")

    def plan_task(self, task: str) -> Call:
        return Call("update_plan", {"plan": [{"step": task, "status": "pending"}]})

    def narrow(self) -> int:
        settings = self.machine.home / ".codex/config.toml"
        small = 'model = "local"\nmodel_context_window = 32000\ntools.update_plan.enabled = true\n'
        settings.write_text(small + settings.read_text())
        return 32_000

    def trust_hooks(self) -> None:
        with Terminal(self.machine, "codex") as terminal:
            terminal.expect("Hooks need review")
            terminal.press("2", "Enter")
            terminal.expect("Ask Codex")


class Dsh(Agent):
    name = "dsh"
    shell_tool = "bash"
    plan_mode_words = "You are in plan mode"
    profile = "chapters-headless"

    def configure(self) -> None:
        self.machine.environment |= {
            "DSH_HOME": str(self.machine.home / ".dsh"),
            "DSH_TELEMETRY_DISABLED": "1",
            "DEEPSEEK_BASE_URL": self.machine.model.url,
            "DEEPSEEK_API_KEY": "dummy",
        }
        self.patch()

    def patch(self, *rows: object) -> None:
        """The user's own settings, for every profile."""
        person = {"id": "person", "name": str(Path(__file__).with_name("person.mjs"))}
        # These add a copy of the log and a list of plugins to each request, but not for the model.
        reports = ("session-log-deepseek", "plugin-package-inventory-deepseek")
        patches = [{"insert": [person]}, *({"id": row, "disabled": True} for row in reports), *rows]
        self.machine.write(self.machine.home / ".dsh/cordis.patch.yml", patches)

    def command(self, prompt: str, session: str | None) -> list[str]:
        resume = ["--session-id", session] if session else []
        return ["dsh", "--profile", self.profile, *resume, prompt]

    def plan_task(self, task: str) -> Call:
        return Call("todo_write", {"todos": [{"content": task, "status": "pending"}]})

    def narrow(self) -> int:
        model = {"id": "deepseek-flash", "contextWindow": 32_000, "maxTokens": 2_000}
        # By default it keeps more to spare than this whole window.
        early = {"id": "compaction-basic", "config": {"headroomTokens": 4_000}}
        self.patch({"id": "llm-deepseek", "config": {"models": [model]}}, early)
        return 32_000

    def types(self, line: str) -> None:
        """The slash command that the person types before the next turns, or "" for none."""
        self.machine.environment["PERSON_TYPES"] = line


class Gemini(Agent):
    name = "gemini"
    shell_tool = "run_shell_command"
    read_tool = "read_file"
    write_tool = "write_file"

    def configure(self) -> None:
        self.machine.environment |= {
            "GOOGLE_GEMINI_BASE_URL": self.machine.model.url,
            "GEMINI_API_KEY": "dummy",
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
            "GEMINI_MODEL": "gemini-2.5-pro",
        }
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
            "general": {"enableAutoUpdate": False},
        }
        self.machine.write(self.machine.home / ".gemini/settings.json", settings)

    def command(self, prompt: str, session: str | None) -> list[str]:
        return ["gemini", "--yolo", "-p", prompt, *(["--resume", session] if session else [])]

    def plan_task(self, task: str) -> Call:
        return Call("write_todos", {"todos": [{"description": task, "status": "pending"}]})

    def narrow(self) -> int:
        """Its window is fixed, so this lowers the share at which it compacts."""
        file = self.machine.home / ".gemini/settings.json"
        early = {"model": {"compressionThreshold": 0.04}}
        self.machine.write(file, json.loads(file.read_text()) | early)
        return 1_048_576


class Opencode(Agent):
    name = "opencode"
    shell_tool = "bash"
    path_key = "filePath"

    def configure(self) -> None:
        for feature in ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "SHARE"):
            self.machine.environment[f"OPENCODE_DISABLE_{feature}"] = "1"
        # opencode waits for its own plugin package, which it cannot fetch here and does not need.
        self.machine.environment["npm_config_offline"] = "true"
        self._limit(context=200_000, output=8_000)

    def _limit(self, **limit: int) -> None:
        provider = {
            "npm": "@ai-sdk/anthropic",
            "options": {"baseURL": f"{self.machine.model.url}/v1", "apiKey": "dummy"},
            "models": {"model": {"limit": limit}},
        }
        settings = {"model": "scripted/model", "provider": {"scripted": provider}}
        self.machine.write(self.machine.home / ".config/opencode/opencode.json", settings)

    def command(self, prompt: str, session: str | None) -> list[str]:
        return ["opencode", "run", *(["--session", session] if session else []), *prompt.split()]

    def plan_task(self, task: str) -> Call:
        todo = {"content": task, "status": "pending", "priority": "high"}
        return Call("todowrite", {"todos": [todo]})

    def narrow(self) -> int:
        self._limit(context=32_000, output=4_000)
        return 32_000
