import re
from functools import partial

from rig.agents import ClaudeCode, Codex, Dsh
from rig.case import Case
from rig.fact import FACT, fetch_fact, plant_fact
from rig.long_job import PROSE
from rig.model import SUMMARY
from rig.terminal import Terminal
from rig.wire import Call

RULE = "Never touch the vendor folder."
PLAN = "# Split the parser\n\n1. Move the lexer out.\n2. Test it.\n"


class Compaction(Case):
    def assert_survived(self, request):
        self.assert_holds(request.text, RULE, 'ACTIVE PLAN: "Split the parser" — APPROVED')
        path = re.search(r"full text: (\S+)", request.text)[1]
        self.assertEqual((self.machine.project / path).read_text().strip(), PLAN.strip())

    def compact_and_clear(self, terminal, compacted, summarised):
        """What follows an approved plan, in an agent that has /compact and /clear."""
        machine = self.machine
        terminal.expect("Implemented.")
        self.add_rule(RULE)
        terminal.enter("/compact")
        terminal.expect(compacted)
        [request] = machine.scripted(lambda: terminal.enter("What is left?"), "Only tests.")
        self.assertEqual(SUMMARY in request.text, summarised)
        self.assertEqual(request.text.count("# Checkpoint: "), 1)
        self.assert_survived(request)
        terminal.expect("Only tests.")

        notice = machine.chapters("continue", "--note", "Write the tests.")["notice"].strip()
        for prompt, delivered in (("Go on", True), ("Something else", False)):
            terminal.enter("/clear")
            terminal.expect_gone("Only tests.")
            [request] = machine.scripted(partial(terminal.enter, prompt), "Only tests.")
            self.assertEqual(notice in request.text, delivered, prompt)
            terminal.expect("Only tests.")

    def test_claude_code_keeps_rule_and_plan_then_clears(self):
        ClaudeCode(self.machine).install()

        def write_plan(request):
            path = re.search(r"/\S+/\.claude/plans/\S+\.md", request.text)[0]
            return Call("Write", {"file_path": path, "content": PLAN})

        with Terminal(self.machine, "claude", "--permission-mode", "plan", "Plan it") as terminal:
            self.machine.scripted(lambda: None, write_plan, Call("ExitPlanMode", {}))
            terminal.expect("Would you like to proceed?")
            self.machine.scripted(lambda: terminal.press("Enter"), "Implemented.")
            self.compact_and_clear(terminal, "Compacted", summarised=False)

    def test_claude_code_keeps_the_prompt_at_which_it_compacts(self):
        machine, claude = self.machine, ClaudeCode(self.machine)
        claude.narrow()
        claude.install()
        with Terminal(machine, "claude", "Go through the notes") as terminal:
            machine.scripted(lambda: None, claude.write("notes.md", PROSE * 800), "All read.")
            terminal.expect("All read.")
            [request] = machine.scripted(lambda: terminal.enter("What is left?"), "Only tests.")
        self.assertEqual(request.text.count("# Checkpoint: "), 1)
        self.assert_holds(request.text, "Go through the notes", "What is left?")
        self.assertFalse(any(request.wants_summary for request in machine.model.requests))

    def test_codex_keeps_rule_and_plan_then_clears(self):
        Codex(self.machine).install()
        with Terminal(self.machine, "codex") as terminal:
            terminal.expect("Ask Codex")
            proposal = f"<proposed_plan>\n{PLAN}</proposed_plan>"
            self.machine.scripted(lambda: terminal.enter("/plan Plan it"), proposal)
            terminal.expect("Implement this plan?")
            self.machine.scripted(lambda: terminal.press("Enter"), "Implemented.")
            self.compact_and_clear(terminal, "Context compacted", summarised=True)

    def test_dsh_keeps_rule_and_plan_with_no_model_call(self):
        dsh = Dsh(self.machine)
        dsh.install()
        dsh.types("/plan")
        dsh.turn("Plan it", Call("exit_plan_mode", {"plan": PLAN}), PROSE * 600 + "Done.")
        dsh.types("")
        session = self.machine.latest_session()
        dsh.turn("Thanks", "You are welcome.", session=session)
        self.add_rule(RULE)
        dsh.types("/compact")
        [request] = dsh.turn("What is left?", "Only tests.", session=session)
        self.assert_survived(request)
        self.assert_lacks(request.text, PROSE * 600)
        self.assertFalse(any(request.wants_summary for request in self.machine.model.requests))

    def test_dsh_gets_through_a_day_in_a_small_window(self):
        machine = self.machine
        machine.model.window = 32_000
        dsh = Dsh(machine)
        model = {"id": "deepseek-flash", "contextWindow": 32_000, "maxTokens": 2_000}
        dsh.patch({"id": "llm-deepseek", "config": {"models": [model]}})
        dsh.install()
        dsh.turn("Survey the services", dsh.shell(plant_fact(machine)), "Surveyed.")
        (machine.root / "survey.txt").unlink()
        session = machine.latest_session()

        drafts = [
            Call("write", {"file_path": f"{n}.md", "content": PROSE * 250}) for n in range(44)
        ]
        requests = dsh.turn("Write the drafts", *drafts, "Written.", session=session)
        checkpoints = {
            found[0]
            for request in requests
            if (found := re.search("<compacted-summary>.*</compacted-summary>", request.text, re.S))
        }
        self.assertGreaterEqual(len(checkpoints), 10)
        for checkpoint in checkpoints:
            self.assert_holds(checkpoint, "Write the drafts")
        self.assertFalse(any(request.wants_summary for request in machine.model.requests))

        dsh.types("/chapters-continue The drafts are written.")
        dsh.turn("Bye", "Bye.", session=session)
        dsh.types("")
        [child] = {log.name for log in machine.home.glob(".dsh/sessions/*/*")} - {session}
        first, _, fetched = dsh.turn("Which port?", *fetch_fact(), session=child)
        self.assert_holds(first.text, "The drafts are written.")
        self.assert_lacks(first.text, "48151")
        self.assert_holds(fetched.newest, FACT)
        machine.chapters("verify")
