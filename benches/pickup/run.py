#!/usr/bin/env python3
"""Measure how much of what the next agent needs is in a notice, and in the host's own summary.

    CHAPTERS_CORPUS=DIR benches/pickup/run.py BINARY [--misses]

Exits with 1 if a figure is below its target. docs/notice.md gives the method.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from statistics import fmean

import session
from session import Role, Step

TARGETS = {"request": 1.0, "prompts": 0.95, "tasks": 1.0, "files": 0.98, "next": 0.75}
WINDOWS = {"32k": "9k", "200k": "25k"}
"""Each window, with what its system prompt takes."""

FEWEST_CALLS = 30
NEXT_CALLS = 15
WORDS_COMPARED = 40
SHARE_OF_PAIRS = 0.6
NAME_PATTERNS = {
    "file": r"[\w-]+\.[a-z]{1,4}\b",
    "identifier": r"\b[A-Za-z]+(?:[a-z][A-Z]|_[A-Za-z])\w+",
    "commit": r"\b[0-9a-f]{7,40}\b",
}


@dataclass
class Cut:
    """A moment at which a session is handed off."""

    kind: str
    line: int
    past: list[Step]
    future: list[Step]
    summary: str | None = None

    def checklist(self, text: str) -> dict[str, dict[tuple[int, str], bool]]:
        """For each measure, what `text` should hold, and whether it does."""
        offered = set(pairwise(words(text)))

        def quoted(passages: list[str]) -> dict[tuple[int, str], bool]:
            pairs = (
                (it, set(pairwise(words(it[1])[:WORDS_COMPARED]))) for it in enumerate(passages)
            )
            return {it: len(own & offered) >= SHARE_OF_PAIRS * len(own) for it, own in pairs if own}

        def named(wanted: set[str]) -> dict[tuple[int, str], bool]:
            return {it: it[1] in text for it in enumerate(sorted(wanted))}

        prompts = [step.text for step in self.past if step.role is Role.PROMPT]
        return {
            "request": quoted(prompts[-1:]),
            "prompts": quoted(prompts),
            "tasks": quoted(session.open_tasks(self.past)),
            "files": named(session.edited_files(self.past)),
            "next": named(self.remembered_names()),
        }

    def remembered_names(self) -> set[str]:
        """The names in the next calls that the agent can only have had from before the cut."""
        only_before = set().union(*map(names, self.past))
        used: list[set[str]] = []
        for step in self.future:
            if len(used) == NEXT_CALLS or step.role is Role.COMPACTION:
                break
            if step.role is Role.CALL:
                used.append(names(step) & only_before)
            elif step.role in {Role.PROMPT, Role.RESULT}:
                only_before -= names(step)
        return set().union(*used)


def words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


def names(step: Step) -> set[str]:
    return set(re.findall("|".join(NAME_PATTERNS.values()), step.text))


def cuts(steps: list[Step]) -> Iterator[Cut]:
    roles = [step.role for step in steps]
    compactions = (at for at, role in enumerate(roles) if role in {Role.COMPACTION, Role.SUMMARY})
    end = next(compactions, len(steps))
    rounds = [at for at in range(1, end) if roles[at - 1 : at + 1] == [Role.RESULT, Role.CALL]]
    if len(rounds) >= FEWEST_CALLS:
        middle = rounds[len(rounds) * 2 // 3]
        yield Cut("mid-work", steps[middle].line, steps[:middle], steps[middle:end])
        if Role.SUMMARY in roles:
            at = roles.index(Role.SUMMARY)
            yield Cut("compaction", steps[end].line, steps[:end], steps[at + 1 :], steps[at].text)


def notices(binary: Path, name: str, lines: list[bytes]) -> dict[str, str]:
    """The notice for each window. One that is refused is empty, and so holds nothing."""
    with tempfile.TemporaryDirectory() as home:

        def run(*command: str | Path) -> str:
            environment = {"HOME": home, "PATH": os.defpath}
            done = subprocess.run(
                command, cwd=project, env=environment, capture_output=True, check=False
            )
            return done.stdout.decode()

        log, project = Path(home, name), Path(home, "project")
        log.write_bytes(b"".join(lines))
        project.mkdir()
        run("git", "init")
        return {
            f"notice, {window}": run(
                binary, "continue", log, "--window", window, "--system-tokens", system
            )
            for window, system in WINDOWS.items()
        }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=lambda path: Path(path).resolve())
    parser.add_argument("--misses", action="store_true", help="print what each notice lacks")
    options = parser.parse_args()
    logs = sorted(Path(os.environ.get("CHAPTERS_CORPUS", "")).glob("pickup/*.jsonl.zst"))
    if not logs:
        parser.error("CHAPTERS_CORPUS must name a folder with logs in pickup/")

    rows: dict[tuple[str, str], dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for log in logs:
        lines = subprocess.check_output(["zstd", "-dc", log]).splitlines(keepends=True)
        for cut in cuts(session.read(lines)):
            own = notices(options.binary, log.stem, lines[: cut.line])
            for source, text in (own | ({"summary": cut.summary} if cut.summary else {})).items():
                row = rows[cut.kind, source]
                row["kB"].append(len(text.encode()) / 1000)
                for measure, found in cut.checklist(text).items():
                    row[measure] += [fmean(found.values())] if found else []
                    lacking = [item[:60] for (_, item), is_there in found.items() if not is_there]
                    if options.misses and lacking and source in own:
                        print(f"{log.stem}, {cut.kind}, {source}, {measure}: {lacking}")

    print(f"{'':25}", *(f"{measure:>10}" for measure in TARGETS), f"{'kB':>6}")
    shortfalls = []
    for (kind, source), row in sorted(rows.items()):
        means = {measure: fmean(values) for measure, values in row.items() if values}
        cells = (f"{means[it]:.0%} ({len(row[it])})" if it in means else "" for it in TARGETS)
        print(f"{kind:12}{source:13}", *(f"{cell:>10}" for cell in cells), f"{means['kB']:6.1f}")
        for measure, target in TARGETS.items():
            if source != "summary" and means.get(measure, target) < target:
                shortfalls.append(f"{kind}, {source}: {measure} is below {target:.0%}")
    for shortfall in shortfalls:
        print(shortfall, file=sys.stderr)
    return 1 if shortfalls else 0


if __name__ == "__main__":
    sys.exit(main())
