#!/usr/bin/env python3
"""Measure speed, size and memory, each beside a baseline in the same run.

    CHAPTERS_CORPUS=DIR benches/speed/run.py [GROUP...] [--binary PATH]

Needs git, ripgrep, GNU time and 10 GB of scratch space. Exits with 1 if a row misses its
target. docs/performance.md gives the method.
"""

import argparse
import itertools
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from database import write_database
from logs import Session, Words
from project import GIT, Project, medians

GIGABYTE = 1_000_000_000
QUESTIONS = ["why did the push fail", "checkpoint metadata", "func TestSync", "go.mod"]


@dataclass
class Row:
    work: str
    ours: float
    baseline_name: str
    baseline: float
    limit: float
    unit: str = "s"

    def holds(self) -> bool:
        return self.ours <= self.limit * self.baseline

    def __str__(self) -> str:
        ours, baseline = (self.amount(value) for value in (self.ours, self.baseline))
        ratio, verdict = self.ours / self.baseline, "" if self.holds() else " (missed)"
        cells = [self.work, ours, f"{self.baseline_name}: {baseline}", f"{ratio:.2f}"]
        return f"| {' | '.join(cells)} | {self.limit:g}{verdict} |"

    def amount(self, value: float) -> str:
        is_brief = self.unit == "s" and value < 1
        return f"{value * 1000:.1f} ms" if is_brief else f"{value:.3g} {self.unit}"


class Live:
    """A session that a host is writing, and calling the hook for after each turn."""

    def __init__(self, project: Project, session: Session, log: Path) -> None:
        self.project, self.session, self.log = project, session, log
        self.idle: list[float] = []
        self.committing: list[float] = []
        project.chapters("install", "claude-code")

    def add_turns(self, count: int) -> None:
        with self.log.open("a") as log:
            log.writelines(self.session.turn() for _ in range(count))

    def turn(self) -> bool:
        """Adds a turn and runs the hook. True if that committed a chapter."""
        self.add_turns(1)
        payload = {
            "session_id": self.session.name,
            "transcript_path": str(self.log),
            "cwd": str(self.project.folder),
            "hook_event_name": "Stop",
        }
        generation = self.project.folder / ".git/chapters/generation"
        before = generation.exists() and generation.read_text()
        seconds = self.project.chapters("hook", "claude-code", stdin=json.dumps(payload))
        committed = before != (generation.exists() and generation.read_text())
        (self.committing if committed else self.idle).append(seconds)
        return committed


class Bench:
    def __init__(self, binary: Path, scratch: Path) -> None:
        self.binary, self.scratch, self.words = binary, scratch, Words()
        self.numbers = itertools.count()

    def project(self) -> Project:
        return Project(self.binary, self.scratch / f"project-{next(self.numbers)}")

    def live(self, size: int) -> Live:
        project = self.project()
        session = Session(self.words, "live", project.folder)
        return Live(project, session, session.write(project.folder / ".git/live.jsonl", size))

    def many_logs(self, count: int, size: int) -> Path:
        folder = self.scratch / f"logs-{next(self.numbers)}"
        for number in range(count):
            session = Session(self.words, f"{folder.name}-{number}", folder)
            session.write(folder / f"{number}.jsonl", size)
        return folder

    def corpus(self) -> Iterator[Row]:
        real = Path(os.environ["CHAPTERS_CORPUS"]).resolve() / "real"
        folders = [real / "claude-code", real / "codex"]
        ours, raw = self.project(), self.project()

        def import_and_search() -> float:
            nonlocal ours
            ours = self.project()
            os.sync()
            importing = ours.chapters("archive", "--unfinished", *folders)
            return importing + ours.chapters("search", QUESTIONS[0])

        def add_and_commit() -> float:
            nonlocal raw
            raw = self.project()
            for folder in folders:
                shutil.copytree(folder, raw.folder / folder.name, copy_function=shutil.copyfile)
            os.sync()
            return raw.git("add", ".") + raw.git("commit", "-qm", "Logs")

        importing, adding = medians(11, import_and_search, add_and_commit)
        yield Row("Import the real logs and search", importing, "`git add`, `commit`", adding, 0.7)

        questions = itertools.cycle(QUESTIONS)
        searching, starting = medians(
            60,
            lambda: ours.chapters("search", next(questions)),
            lambda: ours.git("rev-parse", "HEAD"),
        )
        limit = max(5, round(0.010 / starting, 1))
        yield Row("`search` them, cold", searching, "`git rev-parse`", starting, limit)

        ours.chapters("gc")
        raw.git("gc", "-q")
        packed, raw_packed = ours.megabytes(".git/chapters/objects"), raw.megabytes(".git/objects")
        yield Row("Their objects after `gc`", packed, "raw logs, packed", raw_packed, 0.7, "MB")

    def hooks(self) -> Iterator[Row]:
        small, long, crowded, plain = (
            self.live(0),
            self.live(GIGABYTE),
            self.live(0),
            self.project(),
        )
        peak = long.project.peak_megabytes("archive", long.log)
        yield Row("Peak memory on a 1 GB log", peak, "limit", 150, 1, "MB")
        crowded.project.chapters("archive", self.many_logs(10_000, 1))

        plain.git("config", "core.fsync", "objects,reference")
        starting, adding = list[float](), list[float]()
        os.sync()
        for turn in range(100):
            starting.append(plain.git("rev-parse", "HEAD"))
            if small.turn():
                newest = max(small.project.folder.glob(".dsh-chapters/*/chapters/*.md"))
                shutil.copyfile(newest, plain.folder / f"{turn}.md")
                adding.append(plain.git("add", ".") + plain.git("commit", "-qm", "Chapter"))
            long.turn()
            crowded.turn()

        idle, committing = median(small.idle), median(small.committing)
        yield Row("`hook`, nothing to commit", idle, "`git rev-parse`", median(starting), 3)
        yield Row("`hook`, one chapter", committing, "`git add`, `commit`", median(adding), 1)
        for name, live in [("a 1 GB log", long), ("10,000 sessions", crowded)]:
            yield Row(f"`hook`, nothing, {name}", median(live.idle), "small case", idle, 1.5)
            one = median(live.committing)
            yield Row(f"`hook`, one chapter, {name}", one, "small case", committing, 1.5)

    def scale(self) -> Iterator[Row]:
        tenth, whole = (self.many_logs(count, GIGABYTE // 500) for count in (50, 500))
        project = self.project()

        def importing(logs: Path) -> float:
            nonlocal project
            # Earlier projects stay: on ext4, making files is slow just after many were deleted.
            project = self.project()
            os.sync()
            return project.chapters("archive", logs)

        few, many = medians(3, lambda: importing(tenth), lambda: importing(whole))
        yield Row("Import 500 logs, 1 GB", many, "50 logs", few, 11)

        peak = project.peak_megabytes("search", "the first search builds the index")
        yield Row("Peak memory of the first search in them", peak, "limit", 150, 1, "MB")
        # Middling words, as in a question: neither in every chapter nor in only one.
        queries = [" ".join(self.words.vocabulary[at : at + 2]) for at in range(500, 50_000, 3300)]
        ours, theirs = itertools.cycle(queries), itertools.cycle(queries)
        searching, scanning = medians(
            len(queries),
            lambda: project.chapters("search", next(ours)),
            lambda: project.seconds("rg", "-ic", next(theirs).replace(" ", "|"), whole),
        )
        yield Row("`search` in that archive", searching, "`rg -i` on the logs", scanning, 0.1)

    def subagents(self) -> Iterator[Row]:
        def log(count: int) -> Path:
            folder = self.scratch / f"subagents-{count}"
            session = Session(self.words, "parent", folder)
            return session.write_with_subagents(folder / "parent.jsonl", count)

        def importing(log: Path) -> float:
            project = self.project()
            os.sync()
            seconds = project.chapters("archive", log)
            project.await_upkeep()
            return seconds

        tenth, whole = log(1_000), log(10_000)
        few, many = medians(3, lambda: importing(tenth), lambda: importing(whole))
        yield Row("Import a session with 10,000 subagents", many, "1,000", few, 11)

    def database(self) -> Iterator[Row]:
        project = self.project()
        path = Path(project.environment["HOME"], ".local/share/opencode/opencode.db")
        write_database(self.words, path, project.folder, 60, 300_000_000)
        project.chapters("archive", "--all")
        project.await_upkeep()
        read, size = project.megabytes_read("status"), path.stat().st_size / 1e6
        yield Row("Read by `status`, 60 sessions in a database", read, "its size", size, 1, "MB")

    def path(self) -> Iterator[Row]:
        """A path grows as it does in use: each session opens with the notice of the one before."""
        long, short = self.live(0), self.live(1)
        options = ["--window", "32000", "--system-tokens", "9000", "--fold"]
        for number in itertools.count():
            long.add_turns(300)
            said = long.project.output(self.binary, "--json", "continue", long.log, *options)
            handed = json.loads(said)
            if (listed := handed["archived"]["sessions"][0]["chapters"][-1]["number"]) >= 1000:
                break
            long.session = Session(self.words, f"child-{number}", long.project.folder)
            long.log = long.log.with_stem(long.session.name)
            long.log.write_text(json.dumps(long.session.record("user", handed["notice"])) + "\n")

        def after_a_turn() -> float:
            long.project.await_upkeep()
            long.add_turns(1)
            return long.project.chapters("continue", long.log, *options)

        def on_one_chapter() -> float:
            long.project.await_upkeep()
            return short.project.chapters("continue", short.log, *options, "--dry-run")

        handing_off, loading = medians(21, after_a_turn, on_one_chapter)
        work = f"`continue` on {listed:,} chapters"
        yield Row(work, handing_off, "a dry run on one, which only loads", loading, 1.5)


def median(samples: list[float]) -> float:
    return sorted(samples)[len(samples) // 2]


def main() -> int:
    groups = {
        "corpus": Bench.corpus,
        "hooks": Bench.hooks,
        "scale": Bench.scale,
        "subagents": Bench.subagents,
        "database": Bench.database,
        "path": Bench.path,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=", ".join(groups))
    parser.add_argument("--binary", type=Path, help="measure this, in place of a fresh build")
    arguments = parser.parse_args()
    top = Path(__file__).resolve().parents[2]
    if not arguments.binary:
        subprocess.run(["cargo", "build", "--release", "--locked"], cwd=top, check=True)
    binary = (arguments.binary or top / "target/release/git-chapters").resolve()

    print(subprocess.check_output([GIT, "--version"], text=True), f"{os.cpu_count()} cores\n")
    print("| Work | Measured | Baseline | Ratio | Target |\n|---|---|---|---|---|")
    all_hold = True
    for group in arguments.groups or groups:
        with tempfile.TemporaryDirectory() as scratch:
            for row in groups[group](Bench(binary, Path(scratch).resolve())):
                print(row, flush=True)
                all_hold &= row.holds()
    return 0 if all_hold else 1


if __name__ == "__main__":
    sys.exit(main())
