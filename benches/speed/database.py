"""An opencode database of any size, with the host's own keys and indexes."""

import contextlib
import itertools
import json
import sqlite3
from collections.abc import Mapping
from pathlib import Path

from logs import START, Words

SCHEMA = """
    PRAGMA journal_mode = WAL;
    CREATE TABLE session (id TEXT PRIMARY KEY, parent_id, directory, title, time_created);
    CREATE TABLE message (id TEXT PRIMARY KEY, session_id TEXT, time_created, time_updated, data);
    CREATE TABLE part (
        id TEXT PRIMARY KEY, message_id TEXT, session_id TEXT, time_created, time_updated, data
    );
    CREATE INDEX message_session ON message (session_id, time_created, id);
    CREATE INDEX part_message ON part (message_id, id);
    CREATE INDEX part_session ON part (session_id);
"""


def write_database(words: Words, path: Path, directory: Path, sessions: int, size: int) -> Path:
    path.parent.mkdir(parents=True)
    clock = itertools.count(int(START.timestamp() * 1000), 1000)
    with contextlib.closing(sqlite3.connect(path)) as database, database:
        database.executescript(SCHEMA)

        def add(session: str, info: dict[str, str], part: Mapping[str, object]) -> int:
            time, data = next(clock), json.dumps(part)
            row = (f"msg_{time}", session, time, time)
            database.execute("INSERT INTO message VALUES (?,?,?,?,?)", (*row, json.dumps(info)))
            database.execute("INSERT INTO part VALUES (?,?,?,?,?,?)", (f"prt_{time}", *row, data))
            return len(data)

        for session in (f"ses_{number}" for number in range(sessions)):
            row = (session, None, str(directory), words.line(), next(clock))
            database.execute("INSERT INTO session VALUES (?,?,?,?,?)", row)
            written = 0
            while written < size / sessions:
                written += add(session, {"role": "user"}, {"type": "text", "text": words.lines(2)})
                for _ in range(6):
                    state = {
                        "status": "completed",
                        "input": {"command": words.line()},
                        "output": words.lines(words.random.randint(1, 440)),
                    }
                    part = {"type": "tool", "tool": "bash", "callID": "call", "state": state}
                    written += add(session, {"role": "assistant", "finish": "tool-calls"}, part)
                done = {"role": "assistant", "finish": "stop"}
                written += add(session, done, {"type": "text", "text": words.lines(8)})
    return path
