"""A model's reply, in the streaming dialect of each API that the agents speak."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

Json = dict[str, Any]


@dataclass(frozen=True)
class Call:
    """A reply that calls a tool. Any other reply is plain text."""

    tool: str
    arguments: Json


Reply = str | Call


def anthropic(reply: Reply, number: int, tokens: int) -> Iterator[Json]:
    usage = {"input_tokens": tokens, "output_tokens": 10}
    message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": "scripted"}
    block: Json
    if isinstance(reply, Call):
        block = {"type": "tool_use", "id": f"toolu_{number}", "name": reply.tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(reply.arguments)}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": reply}
    stop = "tool_use" if isinstance(reply, Call) else "end_turn"
    yield {"type": "message_start", "message": {**message, "content": [], "usage": usage}}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage}
    yield {"type": "message_stop"}


def responses(reply: Reply, number: int, tokens: int) -> Iterator[Json]:
    item: Json
    if isinstance(reply, Call):
        namespace, _, name = reply.tool.rpartition("__")
        item = {"type": "function_call", "call_id": f"call_{number}", "name": name}
        item |= {"arguments": json.dumps(reply.arguments), "namespace": namespace or None}
    else:
        item = {"type": "message", "role": "assistant", "id": f"msg_{number}"}
        item |= {"phase": "final_answer", "content": [{"type": "output_text", "text": reply}]}
    usage = {"input_tokens": tokens, "output_tokens": 10, "total_tokens": tokens + 10}
    yield {"type": "response.created", "response": {"id": f"resp_{number}"}}
    yield {"type": "response.output_item.done", "item": item}
    yield {"type": "response.completed", "response": {"id": f"resp_{number}", "usage": usage}}


def gemini(reply: Reply, _number: int, tokens: int) -> Iterator[Json]:
    part: Json = {"text": reply}
    if isinstance(reply, Call):
        part = {"functionCall": {"name": reply.tool, "args": reply.arguments}}
    yield {
        "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": tokens, "totalTokenCount": tokens + 10},
    }


DIALECTS = {
    "/messages": anthropic,
    "/responses": responses,
    ":streamGenerateContent": gemini,
    ":generateContent": gemini,
}
