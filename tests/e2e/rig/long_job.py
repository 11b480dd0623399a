"""Work that goes on until the agent compacts by itself."""

from .agents import Agent
from .model import Request
from .wire import Reply

PROSE = "The lexer and the parser share one buffer, which is the next thing to look at. "
MOST_STEPS = 120


def fill(agent: Agent, session: str, compactions: int) -> list[Request]:
    """Works on in one turn. Gives the first request after each compaction."""
    firsts: list[Request] = []
    steps: list[Request] = []

    def step(request: Request) -> Reply:
        if steps and request.tokens < steps[-1].tokens:
            firsts.append(request)
        steps.append(request)
        if len(firsts) == compactions or len(steps) == MOST_STEPS:
            return "Done."
        agent.machine.model.steps.append(step)
        return agent.shell(f"echo {len(steps)} # {PROSE * 100}")

    agent.turn("Go through the notes", step, session=session)
    assert len(firsts) == compactions, f"{len(firsts)} compactions in {len(steps)} steps"
    return firsts
