"""A model on loopback that follows a script and records what it is asked."""

import json
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Lock, Thread
from urllib.parse import urlsplit

from .wire import DIALECTS, Json, Reply

SUMMARY = "A summary that forgets everything."

# How the agents ask for a summary.
SUMMARY_REQUESTS = (
    "summary of the conversation so far",
    "CHECKPOINT COMPACTION",
    "compaction engine",
    "<state_snapshot>.",
    "FINAL, improved <state_snapshot>",
    "Do not mention the summary process",
    "<state_snapshot> XML",
    "structured context checkpoint",
)


@dataclass(frozen=True)
class Request:
    body: Json

    @cached_property
    def text(self) -> str:
        """Every string in the request, unescaped."""
        return "\n".join(strings(self.body))

    @property
    def newest(self) -> str:
        """What was added since the model last spoke."""
        messages = self.body.get("messages") or self.body.get("input") or self.body["contents"]
        own = [at for at, message in enumerate(messages) if is_the_models(message)]
        return "\n".join(strings(messages[max(own, default=-1) + 1 :]))

    @property
    def tokens(self) -> int:
        """Three bytes a token, which is harsher than real tokenizers are on English and JSON."""
        return len(self.text.encode()) // 3

    @property
    def wants_title(self) -> bool:
        """It offers no tools, or in Codex, which lists them in the input, it sets a format."""
        has_tools = any(part.get("tools") for part in [self.body, *self.body.get("input", [])])
        return not has_tools or "format" in self.body.get("text", {})

    @property
    def wants_summary(self) -> bool:
        return any(words in self.newest for words in SUMMARY_REQUESTS)


Step = Reply | Callable[[Request], Reply]


def strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings(item)


def is_the_models(message: Json) -> bool:
    return message.get("role") in ("assistant", "model") or message.get("type") == "function_call"


class Model(ThreadingHTTPServer):
    def __init__(self, record: Path) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.window: int | None = None
        self.steps: deque[Step] = deque()
        self.requests: list[Request] = []
        """Everything that arrived, with the agents' requests for titles and summaries."""
        self.turns: list[Request] = []
        """The requests that the script answered."""
        self.lock = Lock()
        self._record = record
        Thread(target=self.serve_forever, daemon=True).start()

    def answer(self, request: Request) -> Reply | None:
        """The next reply, or None if the request does not fit the window."""
        self.requests.append(request)
        with self._record.open("a") as record:
            print(json.dumps(request.body), file=record)
        if self.window and request.tokens > self.window:
            return None
        if request.wants_summary:
            is_xml = "<state_snapshot>" in request.newest
            return f"<state_snapshot>{SUMMARY}</state_snapshot>" if is_xml else SUMMARY
        if request.wants_title or not self.steps:
            return "Untitled"
        self.turns.append(request)
        step = self.steps.popleft()
        return step(request) if callable(step) else step


class Handler(BaseHTTPRequestHandler):
    server: Model

    def do_POST(self) -> None:
        request = Request(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        path = urlsplit(self.path).path
        dialect = next((DIALECTS[end] for end in DIALECTS if path.endswith(end)), None)
        if dialect is None:
            self.refuse(404, f"{path} is not scripted")
            return
        with self.server.lock:
            reply, number = self.server.answer(request), len(self.server.requests)
        if reply is None:
            self.refuse(400, f"This model's maximum context length is {self.server.window} tokens")
            return
        if path.endswith(":generateContent"):
            [whole] = dialect(reply, number, request.tokens)
            self.respond(200, "application/json", json.dumps(whole))
            return
        stream = ""
        for event in dialect(reply, number, request.tokens):
            stream += f"event: {event['type']}\n" if "type" in event else ""
            stream += f"data: {json.dumps(event)}\n\n"
        self.respond(200, "text/event-stream", stream)

    def refuse(self, status: int, message: str) -> None:
        error = {"type": "error", "error": {"type": "invalid_request_error", "message": message}}
        self.respond(status, "application/json", json.dumps(error))

    def respond(self, status: int, media_type: str, text: str) -> None:
        body = text.encode()
        self.send_response(status)
        self.send_header("Content-Type", media_type)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        """The record of requests says more."""
