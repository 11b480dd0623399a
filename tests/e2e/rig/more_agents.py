"""As `agents`, for pi, Copilot CLI, Qwen Code and Kilo."""

import json

from .agents import Agent
from .wire import Call


class Pi(Agent):
    name = "pi"
    shell_tool = "bash"
    path_key = "path"

    def configure(self) -> None:
        machine = self.machine
        machine.environment["PI_OFFLINE"] = "1"
        provider = {
            "baseUrl": machine.model.url,
            "api": "anthropic-messages",
            "apiKey": "dummy",
            "models": [{"id": "model", "contextWindow": 32_000, "maxTokens": 2_000}],
        }
        settings = {
            "defaultProvider": "scripted",
            "defaultModel": "model",
            "compaction": {"reserveTokens": 8_000, "keepRecentTokens": 2_000},
        }
        home = machine.home / ".pi/agent"
        machine.write(home / "models.json", {"providers": {"scripted": provider}})
        machine.write(home / "settings.json", settings)
        machine.write(home / "trust.json", {str(machine.project): True})

    def command(self, prompt: str, session: str | None) -> list[str]:
        return ["pi", *(["--session", session] if session else []), "-p", prompt]

    def narrow(self) -> int:
        return 32_000

    def tool(self, name: str, **arguments: str) -> Call:
        return Call(f"mcp__chapters__chapters_{name}", arguments)


class Copilot(Agent):
    name = "copilot"
    shell_tool = "bash"
    read_tool = "view"
    plan_mode_words = "[[PLAN]]"
    path_key = "path"

    def configure(self) -> None:
        self.machine.environment |= {
            "COPILOT_OFFLINE": "true",
            "COPILOT_PROVIDER_TYPE": "anthropic",
            "COPILOT_PROVIDER_BASE_URL": self.machine.model.url,
            "COPILOT_PROVIDER_API_KEY": "dummy",
            "COPILOT_MODEL": "scripted",
            "COPILOT_ALLOW_ALL": "true",
        }
        trusted = {"trustedFolders": [str(self.machine.project)]}
        self.machine.write(self.machine.home / ".copilot/config.json", trusted)

    def command(self, prompt: str, session: str | None) -> list[str]:
        return ["copilot", *([f"--resume={session}"] if session else []), "-p", prompt]

    def write(self, name: str, text: str) -> Call:
        return Call("create", {"path": str(self.machine.project / name), "file_text": text})

    def plan_task(self, task: str) -> Call:
        query = f"INSERT INTO todos (id, title) VALUES ('next', '{task}')"
        return Call("sql", {"description": "Note it", "query": query})

    def narrow(self) -> int:
        self.machine.environment["COPILOT_PROVIDER_MAX_PROMPT_TOKENS"] = "40000"
        return 64_000

    def tool(self, name: str, **arguments: str) -> Call:
        return Call(f"chapters-chapters_{name}", arguments)


class Qwen(Agent):
    name = "qwen"
    shell_tool = "run_shell_command"
    read_tool = "read_file"
    write_tool = "write_file"
    plan_mode_words = "Plan mode is active"

    def configure(self) -> None:
        self.machine.environment |= {
            "ANTHROPIC_BASE_URL": self.machine.model.url,
            "ANTHROPIC_API_KEY": "dummy",
        }
        settings = {
            "model": {"name": "scripted"},
            "security": {"auth": {"selectedType": "anthropic"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False},
            "memory": {"enableManagedAutoMemory": False},
            "tools": {"approvalMode": "yolo", "todoWrite": {"enabled": True}},
        }
        self.machine.write(self.machine.home / ".qwen/settings.json", settings)

    def command(self, prompt: str, session: str | None) -> list[str]:
        return ["qwen", *(["--resume", session] if session else []), "-p", prompt]

    def plan_task(self, task: str) -> Call:
        return Call("todo_write", {"todos": [{"id": "1", "content": task, "status": "pending"}]})

    def narrow(self) -> int:
        file = self.machine.home / ".qwen/settings.json"
        settings = json.loads(file.read_text())
        settings["model"]["generationConfig"] = {"contextWindowSize": 80_000}
        self.machine.write(file, settings)
        return 80_000

    def install(self) -> None:
        super().install()
        self.machine.run("qwen", "mcp", "approve", "chapters")

    def tool(self, name: str, **arguments: str) -> Call:
        return Call(
            "tool_call", {"name": f"mcp__chapters__chapters_{name}", "arguments": arguments}
        )


class Kilo(Agent):
    name = "kilo"
    shell_tool = "bash"
    path_key = "filePath"
    plan_mode_words = "Use the chosen plan path"

    def configure(self) -> None:
        machine = self.machine
        for feature in ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "SHARE"):
            machine.environment[f"KILO_DISABLE_{feature}"] = "1"
        machine.environment |= {"npm_config_offline": "true", "KILO_TELEMETRY_LEVEL": "off"}
        provider = {
            "npm": "@ai-sdk/anthropic",
            "options": {"baseURL": f"{machine.model.url}/v1", "apiKey": "dummy"},
            "models": {"model": {"limit": {"context": 48_000, "output": 2_000}}},
        }
        settings = {
            "model": "scripted/model",
            "provider": {"scripted": provider},
            "permission": "allow",
        }
        machine.write(machine.home / ".config/kilo/kilo.json", settings)

    def command(self, prompt: str, session: str | None) -> list[str]:
        return ["kilo", "run", *(["--session", session] if session else []), *prompt.split()]

    def plan_task(self, task: str) -> Call:
        todo = {"content": task, "status": "pending", "priority": "high"}
        return Call("todowrite", {"todos": [todo]})

    def narrow(self) -> int:
        return 48_000

    def tool(self, name: str, **arguments: str) -> Call:
        return Call(f"chapters_chapters_{name}", arguments)
