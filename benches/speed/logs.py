"""Claude Code logs of any size, in which no two results or prompts are the same."""

import itertools
import json
import random
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

START = datetime(2026, 3, 14, tzinfo=UTC)


class Words:
    """Made-up words with the skewed frequencies of real ones."""

    def __init__(self) -> None:
        self.random = random.Random(1)
        syllables = [consonant + vowel for consonant in "bcdfghklmnprstvz" for vowel in "aeiou"]
        self.vocabulary = [
            "".join(self.random.choices(syllables, k=self.random.randint(1, 4)))
            for _ in range(100_000)
        ]
        weights = list(itertools.accumulate(1 / rank for rank in range(1, 100_001)))
        words = self.random.choices(self.vocabulary, cum_weights=weights, k=1_600_000)
        self.phrases = [" ".join(words[at : at + 4]) for at in range(0, len(words), 4)]

    def line(self) -> str:
        return " ".join(self.random.choices(self.phrases, k=3))

    def lines(self, count: int) -> str:
        phrases = iter(self.random.choices(self.phrases, k=2 * count))
        return "\n".join(f"{left} {right}" for left, right in zip(phrases, phrases, strict=True))


class Session:
    """Shaped like the real logs, in which a chapter has about 250 kB of log and 14 artifacts."""

    def __init__(self, words: Words, name: str, directory: Path) -> None:
        self.words, self.name, self.directory = words, name, directory
        self.records = 0

    def turn(self, calls: int = 6) -> str:
        return "".join(json.dumps(record) + "\n" for record in self.turn_records(calls))

    def write(self, path: Path, size: int) -> Path:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("w") as log:
            while log.tell() < size:
                log.write(self.turn())
        return path

    def turn_records(self, calls: int) -> Iterator[dict[str, Any]]:
        words = self.words
        yield self.record("user", words.lines(2))
        for _ in range(calls):
            call = f"toolu_{words.random.getrandbits(96):024x}"
            command = {"command": words.line(), "description": words.line()}
            yield self.record("assistant", [{"type": "text", "text": words.lines(2)}])
            yield self.record(
                "assistant", [{"type": "tool_use", "id": call, "name": "Bash", "input": command}]
            )
            is_long = words.random.random() < 0.4
            output = words.lines(words.random.randint(*(20, 220) if is_long else (1, 8)))
            result = [{"type": "tool_result", "tool_use_id": call, "content": output}]
            yield self.record("user", result) | {"toolUseResult": {"stdout": output}}
        yield self.reply(8)

    def write_with_subagents(self, path: Path, count: int) -> Path:
        """One turn for each subagent, whose own log has one short turn."""
        folder = path.with_suffix("") / "subagents"
        folder.mkdir(parents=True)
        with path.open("w") as log:
            for agent in (f"a{number:016x}" for number in range(count)):
                task, call = self.words.line(), f"toolu_{agent}"
                use = {"type": "tool_use", "id": call, "name": "Task", "input": {"prompt": task}}
                result = {"type": "tool_result", "tool_use_id": call, "content": self.words.line()}
                records = [
                    self.record("user", self.words.line()),
                    self.record("assistant", [use]),
                    self.record("user", [result]) | {"toolUseResult": {"agentId": agent}},
                    self.reply(1),
                ]
                log.writelines(json.dumps(record) + "\n" for record in records)
                child = Session(self.words, agent, self.directory)
                own = {"sessionId": self.name, "isSidechain": True, "agentId": agent}
                records = [child.record("user", task) | own, child.reply(1) | own]
                text = "".join(json.dumps(record) + "\n" for record in records)
                (folder / f"agent-{agent}.jsonl").write_text(text)
        return path

    def reply(self, lines: int) -> dict[str, Any]:
        reply = self.record("assistant", [{"type": "text", "text": self.words.lines(lines)}])
        reply["message"]["stop_reason"] = "end_turn"
        return reply

    def record(self, role: str, content: object) -> dict[str, Any]:
        self.records += 1
        return {
            "parentUuid": f"{self.name}-{self.records - 1}",
            "cwd": str(self.directory),
            "sessionId": self.name,
            "type": role,
            "message": {"role": role, "content": content},
            "uuid": f"{self.name}-{self.records}",
            "timestamp": (START + timedelta(seconds=self.records)).isoformat(),
        }
