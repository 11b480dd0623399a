import re

from rig.agents import ClaudeCode, Codex, Dsh, Gemini, Opencode
from rig.case import Case
from rig.fact import FACT, fetch_fact, plant_fact
from rig.terminal import Terminal
from rig.wire import Call


class Handoff(Case):
    def start(self, child, *steps):
        """Starts a child by the command that was printed for it."""
        return self.machine.scripted(
            lambda: self.machine.run("sh", "-c", child["headless"]), *steps
        )

    def test_a_fact_crosses_three_agents_in_one_commit_chain(self):
        machine = self.machine
        claude, codex, dsh = ClaudeCode(machine), Codex(machine), Dsh(machine)
        for agent in (claude, codex, dsh):
            agent.install()

        claude.turn("Survey the services", claude.shell(plant_fact(machine)), "Surveyed.")
        (machine.root / "survey.txt").unlink()
        to_codex = machine.chapters("continue", "--to", "codex", "--note", "Tidy up next.")
        [first] = self.start(to_codex["child"], "Tidied up.")
        self.assert_holds(first.text, to_codex["notice"].strip())

        to_dsh = machine.chapters("continue", "--to", "dsh")
        child = to_dsh["child"]["id"]
        first, _, fetched = dsh.turn("Which port?", *fetch_fact(), session=child)
        self.assert_holds(first.text, to_dsh["notice"])
        self.assert_lacks(first.text, "48151")
        self.assert_holds(fetched.newest, FACT)
        for prompt in ("Second resume", "Third resume"):
            [request] = dsh.turn(prompt, "Resumed.", session=child)
            self.assert_holds(request.text, to_dsh["notice"], prompt)

        # The hooks archived the last session; nothing else has.
        store = ("git", "-C", ".dsh-chapters")
        history = [
            line.split()
            for line in machine.run(*store, "rev-list", "--all", "--parents").splitlines()
        ]
        self.assertEqual(sorted(map(len, history)), [1] + [2] * (len(history) - 1))
        tips = {commit for commit, *_ in history} - {line[-1] for line in history if line[1:]}
        self.assertEqual(len(tips), 1)
        added = machine.run(*store, "log", "--reverse", "--patch", *tips)
        hosts = re.findall(r"^\+host: \W?([\w-]+)", added, re.MULTILINE)
        self.assertEqual(list(dict.fromkeys(hosts)), ["claude-code", "codex", "dsh"])
        self.assert_holds(machine.archived(), "Third resume")
        machine.chapters("verify")

    def test_claude_code_clears_straight_after_the_command(self):
        machine = self.machine
        ClaudeCode(machine).install()
        with Terminal(machine, "claude", "Survey the services") as terminal:
            machine.scripted(lambda: None, "Surveyed.")
            terminal.expect("Surveyed.")
            call = Call("mcp__chapters__chapters_continue", {"note": "Tests are next."})
            machine.scripted(lambda: terminal.enter("/chapters-continue now"), call, "Handed over.")
            terminal.enter("/clear")
            terminal.expect_gone("Surveyed.")
            [request] = machine.scripted(lambda: terminal.enter("Go on"), "Going on.")
        self.assert_holds(request.text, "# Continuation: ", "Tests are next.")

    def check_plan_mode(self, agent, open_child):
        machine = self.machine
        parent = agent if isinstance(agent, ClaudeCode) else ClaudeCode(machine)
        planning = [*parent.command("Plan the parser", None), "--permission-mode", "plan"]
        machine.scripted(lambda: machine.run(*planning), "Still thinking.")
        session = machine.chapters("archive", "--all")["sessions"][0]["id"]
        for verb, planning in (("continue", True), ("fork", False)):
            request = open_child(verb, session, "--to", agent.name, "--title", f"Parser {verb}")
            self.assert_holds(request.text, f"Parser {verb}", ".dsh-chapters/")
            self.assertEqual(agent.plan_mode_words in request.text, planning, verb)

    def in_a_terminal(self, *arguments):
        """`--to` starts the agent itself."""
        with Terminal(self.machine, "git", "chapters", *arguments) as terminal:
            [request] = self.machine.scripted(lambda: None, "Carrying on.")
            terminal.expect("Carrying on.")
            terminal.expect(arguments[-1])
        return request

    def test_claude_code_starts_in_plan_mode_unless_forked(self):
        self.check_plan_mode(ClaudeCode(self.machine), self.in_a_terminal)

    def test_codex_starts_in_plan_mode_unless_forked(self):
        self.check_plan_mode(Codex(self.machine), self.in_a_terminal)

    def test_dsh_starts_in_plan_mode_unless_forked(self):
        def resume(*arguments):
            return self.start(self.machine.chapters(*arguments)["child"], "Carrying on.")[0]

        self.check_plan_mode(Dsh(self.machine), resume)

    def check_archive_and_handoff(self, agent):
        agent.install()
        first, _ = agent.turn(
            "Survey the services", agent.shell("echo lower | tr a-z A-Z"), "Surveyed."
        )
        self.assert_holds(first.text, "chapters_search")
        self.assert_holds(self.machine.archived(), "Survey the services", "LOWER", "Surveyed.")
        handoff = self.machine.chapters("continue", "--to", agent.name)
        [first] = self.start(handoff["child"], "Carrying on.")
        self.assert_holds(first.text, handoff["notice"].strip())
        roots = list(self.machine.project.glob(".dsh-chapters/*/chapters"))
        self.assertEqual([len(list(root.iterdir())) for root in roots], [2])

    def test_gemini_archives_and_hands_off(self):
        self.check_archive_and_handoff(Gemini(self.machine))

    def test_opencode_archives_and_hands_off(self):
        self.check_archive_and_handoff(Opencode(self.machine))
