"""A long job in a small window, with every compaction begun by the agent itself."""

from itertools import pairwise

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

    def checkpoint_in(self, request):
        self.assertEqual(request.text.count(CHECKPOINT), 1)
        return request.text.partition(CHECKPOINT)[2].partition("\nAncestry: ")[0]

    def assert_knows_the_work(self, text):
        self.assert_holds(text, "Go through", "### Open tasks", "## Chapters")
        for fact in (PROHIBITION, TASK, FAILING_TEST, f"Wrote `{EDITED}`"):
            self.assertEqual(text.count(fact), 1, fact)

    def assert_follows_the_summary(self, request):
        """The agent may keep some messages itself, so only the checkpoint is counted."""
        self.assert_knows_the_work(self.checkpoint_in(request))
        self.assertLess(request.text.index(SUMMARY), request.text.index(CHECKPOINT))

    def assert_archived_once(self, prompts=1):
        """No checkpoint passes for the person's words, and nothing that was kept is doubled."""
        messages = self.machine.chapters("export", self.machine.latest_session())["messages"]
        typed = [str(message["content"]) for message in messages if message["role"] == "user"]
        self.assertEqual(sum("Go through the notes" in text for text in typed), prompts)
        self.assert_lacks("".join(typed), CHECKPOINT)
        calls = [call["id"] for message in messages for call in message.get("tool_calls", [])]
        self.assertEqual(len(calls), len(set(calls)))
        self.machine.chapters("verify")

    def check_replaces(self, agent):
        session = self.start(agent, 'compaction = "replace"')
        for request in fill(agent, session, 5):
            self.assert_knows_the_work(self.checkpoint_in(request))
            # Claude Code reminds the model of its tasks by itself.
            for fact in (PROHIBITION, FAILING_TEST):
                self.assertEqual(request.text.count(fact), 1, fact)
        self.assertEqual(self.summaries_asked_for(), 0)
        self.assert_archived_once()
        return session

    def check_follows(self, agent):
        [request] = fill(agent, self.start(agent, 'compaction = "follow"'), 1)
        self.assert_follows_the_summary(request)

    def check_falls_back(self, compact, compaction="replace"):
        """First the checkpoint is refused, and then the store is broken."""
        machine = self.machine
        self.add_rule("Run the tests before each commit.")
        machine.configure(f'compaction = "{compaction}"\ncoreRulesBudgetTokens = 1')
        [refused] = compact()
        self.assert_holds(str(machine.chapters("doctor", status=1)), "refused: the rules take")
        (machine.project / ".git/chapters/chapters-format").write_text("junk")
        [broken] = compact()
        for request in (refused, broken):
            self.assert_holds(request.text, SUMMARY)
            self.assert_lacks(request.text, CHECKPOINT)

    def test_claude_code_replaces_then_falls_back(self):
        claude = ClaudeCode(self.machine)
        session = self.check_replaces(claude)
        self.check_falls_back(lambda: fill(claude, session, 1))

    def test_claude_code_follows(self):
        self.check_follows(ClaudeCode(self.machine))

    def test_dsh_replaces_then_falls_back(self):
        dsh = Dsh(self.machine)
        session = self.check_replaces(dsh)
        self.check_falls_back(lambda: fill(dsh, session, 1))

    def test_dsh_follows(self):
        self.check_follows(Dsh(self.machine))

    def test_opencode_replaces_then_falls_back(self):
        opencode = Opencode(self.machine)
        session = self.check_replaces(opencode)
        stand_ins = [r for r in self.machine.model.requests if "the one word" in r.text]
        self.assertEqual([request.tokens < 100 for request in stand_ins], [True] * 5)
        self.assertEqual(self.machine.chapters("checkpoint", session)["budget"]["window"], 32_000)
        self.check_falls_back(lambda: fill(opencode, session, 1))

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
        codex = Codex(self.machine)
        session = self.start(codex)
        for request in fill(codex, session, 5):
            self.assert_follows_the_summary(request)
        self.check_falls_back(lambda: fill(codex, session, 1), "follow")

    def test_gemini_follows(self):
        """It never compacts the turn that it is in, so this takes many."""
        model, gemini = self.machine.model, Gemini(self.machine)
        session = self.start(gemini)
        step = gemini.shell(f"true # {PROSE * 500}")

        def compact():
            start = len(model.requests)
            for _ in range(4):
                gemini.turn("Go through the notes", step, "Read.", session=session)
                pairs = pairwise(model.requests[start:])
                if firsts := [b for a, b in pairs if a.wants_summary and not b.wants_summary]:
                    return firsts
            self.fail("it did not compact")

        for _ in range(5):
            [request] = compact()
            self.assert_follows_the_summary(request)
        self.assert_archived_once(prompts=sum("Go through" in r.newest[:30] for r in model.turns))
        self.check_falls_back(compact, "follow")
