#!/usr/bin/env python3
"""List and call every tool with the official MCP SDK's client, in both protocol generations.

Usage: tests/sdk/client.py BINARY
"""

import asyncio
import json
import os
import re
import sys
import tempfile
from pathlib import Path
from typing import Literal

from mcp import Client, StdioServerParameters
from mcp.types import TextContent

MESSAGES = [
    {"role": "user", "content": "Which port should the relay use?"},
    {"role": "assistant", "content": "The relay listens on port 4417."},
]


async def exercise(client: Client) -> None:
    uncalled = {tool.name for tool in (await client.list_tools()).tools}

    async def call(name: str, expected: str, *, fails: bool = False, **arguments: object) -> str:
        result = await client.call_tool(name, arguments)
        text = "".join(block.text for block in result.content if isinstance(block, TextContent))
        found = re.search(expected, text)
        assert found and result.is_error == fails, f"{name} should give {expected!r}:\n{text}"
        uncalled.discard(name)
        return found[0]

    assert "PLOT:" in (client.instructions or "")
    log = "chat.json"
    await call("chapters_segment", "Which port", session=log)
    await call(
        "chapters_continue", "1,400", fails=True, session=log, window=1400, system_tokens=1000
    )
    notice = await call("chapters_continue", r"\S+/notices/\S+\.md", session=log, note="Docs next.")
    await call("chapters_artifact", "Docs next", action="read", path=notice)
    await call("chapters_fork", "/notices/", session=log, title="Try another port")
    chapter = await call(
        "chapters_search", r"\S+/chapters/\S+\.md", query="What is the relay port?"
    )
    await call("chapters_artifact", "## Assistant", action="toc", path=chapter)
    await call("chapters_artifact", "port 4417", action="search", path=chapter, query="listens")
    session = await call("chapters_log", r"\S*chat\S*(?= )")
    await call("chapters_state", "Which port", session=session)
    await call("chapters_blame", "No archived edit", path="relay.py")
    await call("chapters_rule_propose", "does not bind", text="Never change the port.")
    await call("chapters_rules", "No rule binds", task="change the port")
    assert not uncalled, f"never called: {uncalled}"


async def connect(binary: Path, mode: Literal["auto", "legacy"]) -> None:
    with tempfile.TemporaryDirectory() as project:
        Path(project, "chat.json").write_text(json.dumps(MESSAGES))
        # The SDK adds some of its own environment to what it is given; `env -i` takes that away.
        cleared = ["-i", f"HOME={project}", f"PATH={os.defpath}", str(binary), "mcp"]
        server = StdioServerParameters(command="env", args=cleared, cwd=project)
        async with Client(server, mode=mode, read_timeout_seconds=120) as client:
            await exercise(client)
            print(f"every tool answers over protocol {client.protocol_version}")


if __name__ == "__main__":
    asyncio.run(connect(Path(sys.argv[1]).resolve(), "auto"))
    asyncio.run(connect(Path(sys.argv[1]).resolve(), "legacy"))
