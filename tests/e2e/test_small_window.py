"""A long job in a small window, with every compaction begun by the agent itself."""

from rig.agents import ClaudeCode, Codex, Dsh, Gemini, Opencode
from rig.case import Case
from rig.long_job import PROSE, fill
from rig.model import SUMMARY

PROHIBITION = "Never touch the vendor folder."
TASK = "Teach the lexer about tabs"
FAILING_TEST = "test_lexer.py::test_mixed_indents"
EDITED = "lexer_tables.py"
CHECKPOINT = "# Checkpoint: "


class SmallWindow(Case):
    def start(self, agent, settings=""):
        """Installs, and does the work that must not be forgotten. Gives the session."""
        machine = self.machine
        machine.configure(settings)
        machine.model.window = agent.narrow()
        agent.install()
        pytest = machine.root / "bin/pytest"
        machine.write(pytest, f"#!/bin/sh\necho 'FAILED {FAILING_TEST} - assert 4 == 8'; exit 1\n")
        pytest.chmod(0o755)
        machine.environment["PATH"] += f":{pytest.parent}"
        steps = agent.plan_task(TASK), agent.write(EDITED, "TABS = 8"), agent.shell("pytest")
        agent.turn(f"Split the parser in two, lexer first. {PROHIBITION}", *steps, "Begun.")
        return machine.latest_session()

    def summaries_asked_for(self):
        return sum(request.wants_summary for request in self.machine.model.requests)

    def assert_knows_the_work(self, request):
        self.assertEqual(request.text.count(CHECKPOINT), 1)
        checkpoint = request.text[request.text.index(CHECKPOINT) :]
        self.assert_holds(checkpoint, "Go through", "## Chapters")

    def assert_archived_once(self):
        """No checkpoint passes for the person's words, and nothing that was kept is doubled."""
        messages = self.machine.chapters("export", self.machine.latest_session())["messages"]
        prompts = [str(message["content"]) for message in messages if message["role"] == "user"]
        self.assertEqual(sum("Go through the notes" in prompt for prompt in prompts), 1)
        self.assert_lacks("".join(prompts), CHECKPOINT)
        calls = [call["id"] for message in messages for call in message.get("tool_calls", [])]
        self.assertEqual(len(calls), len(set(calls)))
        self.machine.chapters("verify")

    def check_replaces(self, agent):
        session = self.start(agent, 'compaction = "replace"')
        for request in fill(agent, session, 5):
            self.assert_knows_the_work(request)
        self.assertEqual(self.summaries_asked_for(), 0)
        self.assert_archived_once()
        return session

    def check_follows(self, agent):
        [request] = fill(agent, self.start(agent, 'compaction = "follow"'), 1)
        self.assert_knows_the_work(request)
        self.assertLess(request.text.index(SUMMARY), request.text.index(CHECKPOINT))

    def check_falls_back(self, agent, session):
        """First the checkpoint is refused, and then the store is broken."""
        machine = self.machine
        self.add_rule("Run the tests before each commit.")
        machine.configure('compaction = "replace"\ncoreRulesBudgetTokens = 1')
        [refused] = fill(agent, session, 1)
        self.assert_holds(str(machine.chapters("doctor", status=1)), "own summary is used")
        (machine.project / ".git/chapters/chapters-format").write_text("junk")
        [broken] = fill(agent, session, 1)
        for request in (refused, broken):
            self.assert_holds(request.text, SUMMARY)
            self.assert_lacks(request.text, CHECKPOINT)

    def test_claude_code_replaces_then_falls_back(self):
        claude = ClaudeCode(self.machine)
        self.check_falls_back(claude, self.check_replaces(claude))

    def test_claude_code_follows(self):
        self.check_follows(ClaudeCode(self.machine))

    def test_dsh_replaces_then_falls_back(self):
        dsh = Dsh(self.machine)
        self.check_falls_back(dsh, self.check_replaces(dsh))

    def test_dsh_follows(self):
        self.check_follows(Dsh(self.machine))

    def test_opencode_replaces_then_falls_back(self):
        opencode = Opencode(self.machine)
        session = self.check_replaces(opencode)
        stand_ins = [r for r in self.machine.model.requests if "the one word" in r.text]
        self.assertEqual([request.tokens < 100 for request in stand_ins], [True] * 5)
        self.assertEqual(self.machine.chapters("checkpoint", session)["budget"]["window"], 32_000)
        self.check_falls_back(opencode, session)

    def test_opencode_follows(self):
        self.check_follows(Opencode(self.machine))

    def test_codex_replaces_or_keeps_its_context(self):
        machine, codex = self.machine, Codex(self.machine)
        session = self.check_replaces(codex)
        self.assert_lacks(machine.model.turns[-1].text, "`notes`")

        (machine.project / ".git/chapters/chapters-format").write_text("junk")
        machine.model.window = None
        codex.turn(PROSE * 1_000, "Read.", session=session)
        asked = len(machine.model.requests)
        machine.run(*codex.command("Go on", session), status=1)
        self.assertEqual(len(machine.model.requests), asked)

        # As the message says to.
        settings = machine.project / ".codex/config.toml"
        settings.write_text(settings.read_text().split("[features.token_budget]")[0])
        [request] = codex.turn("Go on", "Going on.", session=session)
        self.assert_holds(machine.model.requests[asked].text, PROSE * 10)
        self.assert_holds(request.text, SUMMARY)

    def test_codex_follows_by_default(self):
        machine, codex = self.machine, Codex(self.machine)
        session = self.start(codex)
        for request in fill(codex, session, 5):
            self.assert_knows_the_work(request)
            self.assert_holds(request.text, SUMMARY)
        (machine.project / ".git/chapters/chapters-format").write_text("junk")
        self.assert_holds(fill(codex, session, 1)[0].text, SUMMARY)

    def test_gemini_follows_at_the_next_hook(self):
        """It compacts after the hook that a prompt runs, so the next is that of a tool."""
        machine, gemini = self.machine, Gemini(self.machine)
        session = self.start(gemini)
        steps = gemini.shell("echo one"), gemini.shell("echo two"), PROSE * 1_800
        gemini.turn("Go through the notes", *steps, session=session)
        for _ in range(5):
            first, *others = gemini.turn("Go through more", *steps, session=session)
            self.assert_holds(first.text, SUMMARY)
            for request in others:
                self.assert_knows_the_work(request)
        self.assert_archived_once()
        (machine.project / ".git/chapters/chapters-format").write_text("junk")
        *_, last = gemini.turn("Go through more", *steps, session=session)
        self.assert_holds(last.text, SUMMARY)
