#!/usr/bin/env python3
"""Time `search --everywhere` over many projects, against a search in one of them.

    benches/retrieval/everywhere.py BINARY [--projects 50] [--megabytes 1000]

It needs about twice the size of the logs in the temporary folder, and exits with 1 if the ratio is
over its limit. docs/search.md gives the method.
"""

import argparse
import json
import re
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "speed"))

from logs import Session, Words
from project import Project, medians

LIMIT = 10
# The mean of the real logs.
SESSION_BYTES = 1_400_000


@cache
def words() -> Words:
    return Words()


def write_logs(home: Path, size: int, folder: Path) -> None:
    words().random.seed(folder.name)
    logs = home / ".claude/projects" / re.sub(r"[^A-Za-z0-9]", "-", str(folder))
    count = max(1, round(size / SESSION_BYTES))
    for number in range(count):
        name = f"{folder.name}-{number}"
        Session(words(), name, folder).write(logs / f"{name}.jsonl", size // count)


def measure(binary: Path, home: Path, count: int, size: int) -> float:
    projects = [Project(binary, home / f"project-{number}") for number in range(count)]
    for project in projects:
        project.environment["HOME"] = str(home)
    one, folders = projects[0], [project.folder for project in projects]
    with ProcessPoolExecutor() as pool:
        list(pool.map(partial(write_logs, home, size // count), folders))
    print(f"archive --everywhere: {one.chapters('archive', '--everywhere'):.1f} s", flush=True)
    building = one.chapters("search", "--everywhere", "first")
    print(f"The first search, which builds {count} indexes: {building:.1f} s", flush=True)
    listed = json.loads(one.output(binary, "--json", "log", "--everywhere"))["sessions"]
    assert {row["project"] for row in listed} == set(map(str, folders))

    vocabulary = words().vocabulary
    # The first are the speed benchmark's: neither in every chapter nor in only one.
    middling = [" ".join(vocabulary[at : at + 2]) for at in range(500, 50_000, 500)]
    return max(
        ratio(one, "Two middling words", middling),
        ratio(one, "Four words from the text", words().phrases[: len(middling)]),
    )


def ratio(one: Project, name: str, queries: list[str]) -> float:
    for_all, for_one = iter(queries), iter(queries)
    everywhere, alone = medians(
        len(queries),
        lambda: one.chapters("search", "--everywhere", next(for_all)),
        lambda: one.chapters("search", next(for_one)),
    )
    print(
        f"{name}: {everywhere * 1e3:.1f} ms everywhere, {alone * 1e3:.1f} ms in one project; "
        f"ratio {everywhere / alone:.1f}, limit {LIMIT}"
    )
    return everywhere / alone


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--projects", type=int, default=50)
    parser.add_argument("--megabytes", type=int, default=1000, help="of logs, in all")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        binary, home = options.binary.resolve(), Path(scratch).resolve()
        worst = measure(binary, home, options.projects, options.megabytes * 1_000_000)
    return 0 if worst <= LIMIT else 1


if __name__ == "__main__":
    sys.exit(main())
