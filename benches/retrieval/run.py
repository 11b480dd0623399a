#!/usr/bin/env python3
"""Measure how often `git chapters search` finds the right chapter.

    CHAPTERS_CORPUS=DIR benches/retrieval/run.py BINARY [--misses] [--only PART]

Exits with 1 if a figure is below its target. docs/search.md gives the method.
"""

import argparse
import itertools
import json
import os
import random
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

ITEMS_OF_A_KIND = 150
PROJECTS = 7
ITEM_PATTERNS = {
    "paths": r"(?<![\w./-])/?(?:[\w.-]+/)+[\w-]+\.[a-z]{1,5}\b",
    "error lines": r"(?m)^.{0,80}(?:\b[Ee]rror:|\bFAIL\b|\bfatal:|\bpanic:|\bfailed\b).{10,120}$",
    "identifiers": r"\b(?:[A-Za-z][a-z]+(?:[A-Z][a-z0-9]+){2,}|[A-Za-z]+(?:_[A-Za-z0-9]+){2,})\b",
}


@dataclass
class Case:
    query: str
    right: set[str]


@dataclass
class Chapter:
    path: str
    log_lines: range
    texts: dict[str, str]
    """The chapter and the artifacts that it cites, by path."""


class Archive:
    """A store in a folder of its own. Unless it shares a home, that folder is also its home."""

    def __init__(self, binary: Path, folder: Path, home: Path | None = None) -> None:
        self.binary, self.folder, self.home = binary, folder, home or folder
        folder.mkdir(parents=True)

    def run(self, *arguments: str | Path) -> dict[str, Any]:
        done = subprocess.run(
            [self.binary, "--json", *arguments],
            cwd=self.folder,
            env={"HOME": str(self.home), "PATH": os.defpath},
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            check=True,
        )
        return dict(json.loads(done.stdout))

    def add(self, log: Path) -> list[Chapter]:
        sessions = self.run("archive", "--unfinished", log)["sessions"]
        return [self.chapter(new["path"]) for session in sessions for new in session["chapters"]]

    def chapter(self, path: str) -> Chapter:
        text = self.read(path)
        span = re.search(r"(?m)^log: .*?(\d+)(?:-(\d+))?\W*$", text)
        assert span, f"{path} does not say where in the log it is"
        cited = re.findall(r"`(\.dsh-chapters/\S+/artifacts/\S+\.txt)`", text)
        texts = {str(self.folder / file): self.read(file) for file in [path, *cited]}
        return Chapter(
            str(self.folder / path), range(int(span[1]), int(span[2] or span[1]) + 1), texts
        )

    def read(self, path: str) -> str:
        return (self.folder / path).read_bytes().decode(errors="replace")

    def search(self, query: str, limit: int, field: str, *flags: str) -> list[str]:
        hits = self.run("search", "--limit", str(limit), *flags, "--", query)["hits"]
        for hit in hits:
            hit["path"] = str(Path(hit["project"] if flags else self.folder, hit["path"]))
        return [hit[field] for hit in hits]


def strings(value: object, key: str = "") -> Iterator[tuple[str, str]]:
    """Every string in a record, with its key. Arguments may be JSON inside a string."""
    if isinstance(value, dict):
        for name, item in value.items():
            yield from strings(item, name)
    elif isinstance(value, list):
        for item in value:
            yield from strings(item, key)
    elif isinstance(value, str) and key == "arguments":
        yield from strings(json.loads(value))
    elif isinstance(value, str):
        yield key, value


def candidates(logs: list[Path]) -> dict[str, set[str]]:
    found: dict[str, set[str]] = {kind: set() for kind in [*ITEM_PATTERNS, "commands"]}
    for log in logs:
        for line in log.read_bytes().splitlines():
            for key, text in strings(json.loads(line)):
                if key in ("command", "cmd") and 10 <= len(text) <= 200 and "\n" not in text:
                    found["commands"].add(text)
                for kind, pattern in ITEM_PATTERNS.items():
                    found[kind].update(item.strip() for item in re.findall(pattern, text))
    return found


def known_items(items: set[str], chapters: list[Chapter]) -> list[Case]:
    shuffled, cases = sorted(items), list[Case]()
    random.Random(1).shuffle(shuffled)
    for item in shuffled:
        holders = [c for c in chapters if any(item in text for text in c.texts.values())]
        if 1 <= len(holders) <= 3:
            right = {path for c in holders for path, text in c.texts.items() if item in text}
            cases.append(Case(item, right | {chapter.path for chapter in holders}))
        if len(cases) == ITEMS_OF_A_KIND:
            break
    return cases


def questions(chapters: dict[str, list[Chapter]]) -> Iterator[Case]:
    for row in Path(__file__).with_name("questions.tsv").read_text("utf-8").splitlines():
        if not row.startswith("#"):
            log, line, question = row.split("\t")
            yield Case(question, {c.path for c in chapters[log] if int(line) in c.log_lines})


def locomo(archive: Archive, sample: dict[str, Any]) -> Iterator[Case]:
    conversation = sample["conversation"]
    for name in filter(re.compile(r"session_\d+$").match, conversation):
        time = datetime.strptime(conversation[f"{name}_date_time"] + "Z", "%I:%M %p on %d %B, %Y%z")
        messages = [
            {
                "role": "user" if turn["speaker"] == conversation["speaker_a"] else "assistant",
                "name": turn["speaker"],
                "timestamp": time.isoformat(),
                "content": turn["text"],
            }
            for turn in conversation[name]
        ]
        log = archive.folder / f"{name}.json"
        log.write_text(json.dumps({"id": name, "messages": messages}))
        archive.add(log)
    for labelled in sample["qa"]:
        evidence = {f"session_{n}" for n in re.findall(r"D(\d+)", " ".join(labelled["evidence"]))}
        if evidence:
            yield Case(labelled["question"], evidence)


@dataclass
class Report:
    show_misses: bool
    passed: bool = True

    def row(self, name: str, runs: list[tuple[Case, list[str]]], top: int, target: int = 0) -> None:
        misses = [(case, found) for case, found in runs if not case.right & set(found[:top])]
        share = 100 * (1 - len(misses) / len(runs))
        self.passed &= share >= target
        goal = f"  target {target}%" if target else ""
        print(f"{name:28} top {top}  {share:5.1f}% of {len(runs):4}{goal}", flush=True)
        for case, found in misses if self.show_misses and target else []:
            print(f"    {case.query!r}: wanted {sorted(case.right)}, got {found[:top]}")


def measure_real_logs(archives: list[Archive], folder: Path, report: Report) -> None:
    """The logs are dealt out among the archives, which are searched from the first."""
    logs = [log for host in ("claude-code", "codex") for log in sorted(folder.glob(f"{host}/*"))]
    dealt = zip(logs, itertools.cycle(archives))
    by_log = {log.relative_to(folder).as_posix(): archive.add(log) for log, archive in dealt}
    chapters = [chapter for of_log in by_log.values() for chapter in of_log]
    flags = ["--everywhere"] if len(archives) > 1 else []
    where = f", {len(archives)} projects" if flags else ""

    def search(cases: Iterable[Case]) -> list[tuple[Case, list[str]]]:
        return [(case, archives[0].search(case.query, 3, "path", *flags)) for case in cases]

    every_run = []
    for kind, items in candidates(logs).items():
        runs = search(known_items(items, chapters))
        report.row(f"  {kind}", runs, 3)
        every_run += runs
    report.row(f"Known items{where}", every_run, 3, 97)
    report.row(f"Plain questions{where}", search(questions(by_log)), 3, 90)


def measure_locomo(binary: Path, scratch: Path, file: Path, report: Report) -> None:
    runs = []
    for sample in json.loads(file.read_bytes()):
        archive = Archive(binary, scratch / sample["sample_id"])
        for case in locomo(archive, sample):
            runs.append((case, list(dict.fromkeys(archive.search(case.query, 10, "session")))))
    report.row("LoCoMo", runs, 1, 77)
    report.row("LoCoMo", runs, 5, 94)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--misses", action="store_true", help="list the queries that missed")
    parser.add_argument("--only", choices=["real", "everywhere", "locomo"])
    options = parser.parse_args()
    if "CHAPTERS_CORPUS" not in os.environ:
        parser.error("set CHAPTERS_CORPUS to the folder that holds real/ and locomo/")
    binary, corpus = options.binary.resolve(), Path(os.environ["CHAPTERS_CORPUS"]).resolve()
    report = Report(options.misses)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name).resolve()
        if options.only in (None, "real"):
            measure_real_logs([Archive(binary, scratch / "real")], corpus / "real", report)
        if options.only in (None, "everywhere"):
            home = scratch / "everywhere"
            archives = [Archive(binary, home / str(n), home) for n in range(PROJECTS)]
            measure_real_logs(archives, corpus / "real", report)
        if options.only in (None, "locomo"):
            measure_locomo(binary, scratch, corpus / "locomo/conversations.json", report)
    return 0 if report.passed else 1


if __name__ == "__main__":
    sys.exit(main())
