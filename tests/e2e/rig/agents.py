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

    def turn(self, prompt: str, *steps: Step, session: str | None = None) -> list[Request]:
        """One turn, in a new session or in the one with this id."""
        return self.machine.scripted(
            lambda: self.machine.run(*self.command(prompt, session)), *steps
        )

    def shell(self, command: str) -> Call:
        return Call(self.shell_tool, {"description": "Run it", "command": command})


class ClaudeCode(Agent):
    name = "claude-code"
    shell_tool = "Bash"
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
        permissions = {"defaultMode": "default", "allow": ["Bash", "mcp__chapters"]}
        machine.write(machine.home / ".claude/settings.json", {"permissions": permissions})

    def command(self, prompt: str, session: str | None) -> list[str]:
        return ["claude", "-p", prompt, *(["--resume", session] if session else [])]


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

    def install(self) -> None:
        super().install()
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

    def types(self, line: str) -> None:
        """The slash command that the person types before the next turns, or "" for none."""
        self.machine.environment["PERSON_TYPES"] = line


class Gemini(Agent):
    name = "gemini"
    shell_tool = "run_shell_command"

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


class Opencode(Agent):
    name = "opencode"
    shell_tool = "bash"

    def configure(self) -> None:
        for feature in ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "SHARE"):
            self.machine.environment[f"OPENCODE_DISABLE_{feature}"] = "1"
        # opencode waits for its own plugin package, which it cannot fetch here and does not need.
        self.machine.environment["npm_config_offline"] = "true"
        provider = {
            "npm": "@ai-sdk/anthropic",
            "options": {"baseURL": f"{self.machine.model.url}/v1", "apiKey": "dummy"},
            "models": {"model": {"limit": {"context": 200_000, "output": 8_000}}},
        }
        settings = {"model": "scripted/model", "provider": {"scripted": provider}}
        self.machine.write(self.machine.home / ".config/opencode/opencode.json", settings)

    def command(self, prompt: str, session: str | None) -> list[str]:
        return ["opencode", "run", *(["--session", session] if session else []), *prompt.split()]
