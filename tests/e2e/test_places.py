"""Wherever an agent starts, it archives, has the tools, and can open what a notice cites."""

import re

from rig.agents import ClaudeCode, Codex, Dsh, Gemini, Opencode
from rig.case import Case
from rig.long_job import fill
from rig.model import SUMMARY
from rig.terminal import Terminal
from rig.wire import Call

REPLY = "The relay listens on port 48151."


class Places(Case):
    def cited_chapter(self, session):
        notice = self.machine.chapters("continue", session, "--dry-run")["notice"]
        return re.search(r"\]\((\S*\.dsh-chapters/\S+\.md)\)", notice)[1]

    def survey(self, agent):
        agent.install()
        agent.turn("Survey the services", REPLY)
        return self.machine.latest_session()

    def check_works_here(self, agent, read, tools="chapters_search"):
        prompt = f"Look around {self.machine.project.name}"
        first, opened = agent.turn(prompt, read, "Looked.")
        self.assert_holds(first.text, tools)
        self.assert_holds(opened.newest, REPLY)
        self.assert_holds(self.machine.archived(), prompt)
        self.assertEqual(self.machine.run("git", "status", "--porcelain"), "")

    def check_both_worktrees(self, agent, **expected):
        """No command of ours runs in the new worktree before the agent does."""
        machine = self.machine
        path = self.cited_chapter(self.survey(agent))
        self.check_works_here(agent, agent.read(path), **expected)
        machine.run("git", "worktree", "add", "-q", "../linked")
        machine.project = machine.root / "linked"
        self.check_works_here(agent, agent.read(path), **expected)

    def test_claude_code_in_both_worktrees(self):
        self.check_both_worktrees(ClaudeCode(self.machine))

    def test_codex_in_both_worktrees(self):
        self.check_both_worktrees(Codex(self.machine), tools="mcp__chapters")

    def test_dsh_in_both_worktrees(self):
        self.check_both_worktrees(Dsh(self.machine))

    def test_gemini_in_both_worktrees(self):
        self.check_both_worktrees(Gemini(self.machine))

    def test_opencode_in_both_worktrees(self):
        self.check_both_worktrees(Opencode(self.machine))

    def test_gemini_in_a_subfolder(self):
        machine, gemini = self.machine, Gemini(self.machine)
        session = self.survey(gemini)
        top, subfolder = machine.project, machine.project / "packages/web"
        subfolder.mkdir(parents=True)
        machine.project = subfolder
        gemini.turn("Before the hooks", "Noted.")

        machine.project = top
        self.assert_holds(str(machine.chapters("doctor", status=1)), "started in packages/web")
        gemini.install()
        machine.chapters("doctor")
        self.assert_holds(machine.archived(), "Before the hooks")

        # Its own tools reach nothing above the folder where it starts.
        machine.project = subfolder
        read = {"action": "read", "path": self.cited_chapter(session)}
        self.check_works_here(gemini, Call("mcp_chapters_chapters_artifact", read))

    def test_claude_code_in_a_subfolder(self):
        """Its hooks reach a subfolder, but the mod that replaces the summary does not."""
        machine, claude = self.machine, ClaudeCode(self.machine)
        machine.model.window = claude.narrow()
        claude.install()
        machine.project /= "packages/web"
        machine.project.mkdir(parents=True)
        claude.turn("Survey the services", REPLY)
        self.assert_holds(str(machine.chapters("doctor", status=1)), "started in packages/web")
        claude.install()
        [request] = fill(claude, machine.latest_session(), 1)
        self.assert_holds(request.text, "# Checkpoint: ", "../../.dsh-chapters/")
        self.assert_lacks(request.text, SUMMARY)

    def test_codex_searches_in_its_sandbox_and_hands_over_outside(self):
        machine, codex = self.machine, Codex(self.machine)
        self.survey(codex)
        hand_over = codex.shell("git chapters continue --note 'Tests are next.'")
        outside = {"sandbox_permissions": "require_escalated", "justification": "To hand over."}
        let_out = Call(hand_over.tool, hand_over.arguments | outside)
        with Terminal(machine, "codex", "-s", "workspace-write", "-a", "on-request") as terminal:
            terminal.expect("Ask Codex")
            steps = codex.shell("git chapters search relay"), hand_over, let_out
            _, found, refused = machine.scripted(lambda: terminal.enter("Hand over"), *steps)
            self.assert_holds(found.newest, "48151")
            self.assert_holds(refused.newest, "ask to run it outside")
            terminal.expect("To hand over.")
            machine.scripted(lambda: terminal.press("Enter"), "Type /clear.")
            terminal.expect("Type /clear.")
            terminal.enter("/clear")
            terminal.expect_gone("Type /clear.")
            [request] = machine.scripted(lambda: terminal.enter("Go on"), "Going on.")
        self.assert_holds(request.text, "# Continuation: ", "Tests are next.")
