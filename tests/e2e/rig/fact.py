"""A fact that only a tool result ever holds."""

import re

from .machine import Machine
from .model import Request, Step
from .wire import Call

FACT = "the relay listens on port 48151"
SEARCH = "mcp__chapters__chapters_search"
ARTIFACT = "mcp__chapters__chapters_artifact"


def plant_fact(machine: Machine) -> str:
    """A command whose output holds the fact, too far in for a chapter's preview to show it."""
    lines = [f"step {number} passed" for number in range(200)]
    lines[150] = FACT
    machine.write(machine.root / "survey.txt", "\n".join(lines))
    return "cat ../survey.txt"


def fetch_fact() -> tuple[Step, ...]:
    """The steps by which a model gets the fact back."""

    def read_the_hit(request: Request) -> Call:
        path = re.findall(r"\.dsh-chapters/\S+/artifacts/\S+?\.txt", request.newest)[0]
        return Call(ARTIFACT, {"action": "read", "path": path})

    return Call(SEARCH, {"query": "relay port"}), read_the_hit, "Found it."
