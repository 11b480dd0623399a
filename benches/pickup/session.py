"""Reads a Claude Code or Codex log without the product, and tells what its agent had in hand."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import PurePath
from typing import Any


class Role(Enum):
    PROMPT = auto()
    REPLY = auto()
    CALL = auto()
    RESULT = auto()
    COMPACTION = auto()
    SUMMARY = auto()


@dataclass
class Step:
    role: Role
    text: str = ""
    tool: str = ""
    arguments: dict[str, Any] = field(default_factory=dict)
    line: int = 0
    """How many lines of the log come before it."""


def read(lines: list[bytes]) -> list[Step]:
    steps_in = codex_steps if b'"session_meta"' in lines[0] else claude_code_steps
    steps = []
    for number, line in enumerate(lines):
        for step in steps_in(json.loads(line)) if line.strip() else ():
            step.line = number
            steps.append(step)
    return steps


def claude_code_steps(record: dict[str, Any]) -> Iterator[Step]:
    match record:
        case {"isSidechain": True} | {"isMeta": True} | {"message": {"model": "<synthetic>"}}:
            pass
        case {"subtype": "compact_boundary"}:
            yield Step(Role.COMPACTION)
        case {"isCompactSummary": True, "message": {"content": content}}:
            yield Step(Role.SUMMARY, "\n".join(texts(content)))
        case {"attachment": {"type": "queued_command", "prompt": prompt}}:
            yield from (Step(Role.PROMPT, it) for it in texts(prompt) if not it.startswith("<"))
        case {"type": "user", "message": {"content": content}}:
            for block in blocks(content, "tool_result"):
                for text in texts(block.get("content")):
                    yield Step(Role.RESULT, text.partition("<system-reminder>")[0].rstrip())
            for text in texts(content):
                # The host writes these under the user's name.
                if not text.lstrip().startswith(("<", "[", "Caveat:")):
                    yield Step(Role.PROMPT, text)
        case {"type": "assistant", "message": {"content": content}}:
            yield from (Step(Role.REPLY, text) for text in texts(content))
            yield from (call(it["name"], it["input"]) for it in blocks(content, "tool_use"))


def codex_steps(record: dict[str, Any]) -> Iterator[Step]:
    match record.get("payload"):
        case _ if record["type"] == "compacted":
            yield Step(Role.COMPACTION)
        case {"type": "user_message", "message": text}:
            yield Step(Role.PROMPT, text)
        case {"type": "message", "role": "assistant", "content": content}:
            yield Step(Role.REPLY, "\n".join(texts(content)))
        case {"type": "function_call", "name": tool, "arguments": arguments}:
            yield call(tool, json.loads(arguments))
        case {"type": "custom_tool_call", "name": tool, "input": text}:
            yield call(tool, {"input": text})
        case {"type": "function_call_output" | "custom_tool_call_output", "output": output}:
            yield Step(Role.RESULT, "\n".join(texts(output)))


def call(tool: str, arguments: dict[str, Any]) -> Step:
    return Step(Role.CALL, "\n".join(leaves(arguments)), tool, arguments)


def leaves(value: object) -> list[str]:
    match value:
        case str():
            return [value]
        case dict():
            return leaves(list(value.values()))
        case list():
            return [leaf for item in value for leaf in leaves(item)]
    return []


def blocks(content: object, kind: str) -> list[dict[str, Any]]:
    return [it for it in content if it["type"].endswith(kind)] if isinstance(content, list) else []


def texts(content: object) -> list[str]:
    return [content] if isinstance(content, str) else [it["text"] for it in blocks(content, "text")]


def open_tasks(steps: list[Step]) -> list[str]:
    """The words of each item that is still open on the agent's task list."""
    tasks: dict[object, dict[str, Any]] = {}
    for step in steps:
        receipt = re.match(r"Task #(\d+) created successfully: (.*)", step.text)
        match step.tool, step.arguments:
            case ("TodoWrite", {"todos": items}) | ("update_plan", {"plan": items}):
                tasks = dict(enumerate(items))
            case "TaskUpdate", {"taskId": number} if str(number) in tasks:
                tasks[str(number)] |= step.arguments
            case _ if receipt and step.role is Role.RESULT:
                tasks[receipt[1]] = {"subject": receipt[2], "status": "pending"}
    still_open = (it for it in tasks.values() if it["status"] in {"pending", "in_progress"})
    return [it.get("subject") or it.get("content") or it["step"] for it in still_open]


def edited_files(steps: list[Step]) -> set[str]:
    """The last part of each path, apart from those of the host's own plan files."""
    paths = set()
    for step in steps:
        match step.tool, step.arguments:
            case "Edit" | "MultiEdit" | "Write", {"file_path": path}:
                paths.add(path)
            case "apply_patch", _:
                paths.update(re.findall(r"(?m)^\*{3} (?:Add|Update) File: (.+)", step.text))
    return {PurePath(path).name for path in paths if "/.claude/plans/" not in path}
