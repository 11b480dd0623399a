"""pi, Copilot CLI, Qwen Code and Kilo, each through the same three jobs."""

import re

from rig.agents import ClaudeCode
from rig.case import Case
from rig.long_job import MOST_STEPS, PROSE
from rig.model import SUMMARY, strings
from rig.more_agents import Copilot, Kilo, Pi, Qwen
from rig.terminal import Terminal

CHECKPOINT = "# Checkpoint: "
TASK = "Teach the lexer about tabs"
OUTPUT = "".join(f"{number}\n" for number in range(1, 170_001))


class MoreAgents(Case):
    def check_hands_over(self, agent, stubs=True):
        """From Claude Code and back. Nothing but the hooks archives the agent's session."""
        machine, claude = self.machine, ClaudeCode(self.machine)
        claude.install()
        agent.install()

        def start(host, *steps):
            handoff = machine.chapters("continue", "--to", host)
            command = handoff["child"]["headless"]
            requests = machine.scripted(lambda: machine.run("sh", "-c", command), *steps)
            self.assert_holds(requests[0].text, handoff["notice"].strip())
            return requests

        def open_chapter(request):
            return agent.read(re.findall(r"\.dsh-chapters/\S+/chapters/\S+?\.md", request.text)[0])

        claude.turn("Survey the services", "The relay is on port 48151.")
        steps = open_chapter, agent.tool("search", query="relay"), agent.shell("seq 170000")
        _, opened, found, counted, _ = start(
            agent.name, *steps, agent.write("tabs.py", "TABS = 8\n"), "Counted."
        )
        self.assert_holds(opened.newest, "port 48151")
        self.assert_holds(found.newest, "port 48151")
        self.assertEqual("/artifacts/" in counted.newest, stubs)
        kept = machine.project.glob(".git/chapters/**/waiting/**/*")
        waiting = "".join(file.read_text() for file in kept if file.is_file())
        self.assert_holds(machine.archived() + waiting, "Counted.")

        [first] = start("claude-code", "Back again.")
        self.assert_holds(first.text, "Counted.", "tabs.py")
        hosts = re.findall(r"^host: \W?([\w-]+)", machine.archived(), re.MULTILINE)
        self.assertEqual(hosts, ["claude-code", agent.name, "claude-code"])
        artifacts = machine.project.glob(".dsh-chapters/20*/artifacts/**/*.txt")
        # Qwen Code's own file has only as much as its terminal keeps.
        whole = OUTPUT if stubs else next(machine.home.glob(".qwen/tmp/*/*.output")).read_text()
        self.assertTrue(any(whole in artifact.read_text() for artifact in artifacts))
        self.assert_holds(str(machine.chapters("blame", "tabs.py")), agent.name)
        machine.chapters("doctor")
        machine.chapters("verify")

    def requests_without_checkpoint(self, agent, session):
        """Works until the agent has compacted by itself, and then until the checkpoint is there."""
        sizes, late = [], []

        def step(request):
            if CHECKPOINT in request.text or len(sizes) == MOST_STEPS:
                return "Done."
            if request.tokens < max(sizes, default=0):
                late.append(request)
            sizes.append(request.tokens)
            self.machine.model.steps.append(step)
            return agent.shell(f"echo {len(sizes)} # {'' if late else PROSE * 100}")

        *_, last = agent.turn("Go through the notes", step, session=session)
        self.assert_holds(last.text, CHECKPOINT)
        return len(late)

    def check_checkpoints(self, agent, replaces, lists_tasks=True, late=0):
        machine = self.machine
        machine.model.window = agent.narrow()
        agent.install()
        steps = [agent.plan_task(TASK)] if lists_tasks else []
        agent.turn("Split the parser", *steps, agent.write("lexer.py", "TABS = 8"), "Begun.")
        session = machine.chapters("archive", "--all")["sessions"][0]["id"]
        self.assertLessEqual(self.requests_without_checkpoint(agent, session), late)
        [request] = agent.turn("What is left?", "Only tests.", session=session)
        self.assertEqual(SUMMARY in request.text, not replaces)
        [checkpoint] = [text for text in strings(request.body) if CHECKPOINT in text]
        self.assert_holds(checkpoint, "lexer.py", "## Chapters", *[TASK] * lists_tasks)
        machine.chapters("archive", "--all")
        messages = machine.chapters("export", session)["messages"]
        prompts = "".join(str(it["content"]) for it in messages if it["role"] == "user")
        self.assertEqual(prompts.count("Go through the notes"), 1)
        self.assert_lacks(prompts, CHECKPOINT)
        fork = agent.tool("fork", title="Try a trie", note="A side task.")
        _, forked = agent.turn("Fork it", fork, "Forked.", session=session)
        notice = machine.project / re.findall(r"\.dsh-chapters/\S+?\.md", forked.newest)[0]
        self.assert_holds(notice.read_text(), "Try a trie", session)
        return session

    def in_a_terminal(self, agent):
        """`--to` starts the agent itself, from a parent that is planning."""
        machine = self.machine
        planning = [*ClaudeCode(machine).command("Plan it", None), "--permission-mode", "plan"]
        machine.scripted(lambda: machine.run(*planning), "Still thinking.")
        agent.install()
        return Terminal(
            machine, "git", "chapters", "continue", "--to", agent.name, "--title", "Lex"
        )

    def check_command(self, terminal):
        [request] = self.machine.scripted(
            lambda: terminal.enter("/chapters-continue Tests are next"), "Handing over."
        )
        self.assert_holds(request.newest, "Write a short handoff note", "Tests are next")
        terminal.expect("Handing over.")

    def check_starts_planning(self, agent):
        with self.in_a_terminal(agent) as terminal:
            [request] = self.machine.scripted(lambda: None, "Carrying on.")
            terminal.expect("Carrying on.")
            self.check_command(terminal)
        self.assert_holds(request.text, "Continuation: Lex", agent.plan_mode_words)

    def test_pi_hands_over(self):
        self.check_hands_over(Pi(self.machine))

    def test_pi_replaces_its_summary(self):
        self.check_checkpoints(Pi(self.machine), replaces=True, lists_tasks=False)

    def test_pi_follows_its_summary(self):
        self.machine.configure('compaction = "follow"')
        self.check_checkpoints(Pi(self.machine), replaces=False, lists_tasks=False)

    def test_pi_starts_a_new_session_from_the_notice(self):
        machine = self.machine
        with self.in_a_terminal(Pi(machine)) as terminal:
            machine.scripted(lambda: None, "Carrying on.")
            terminal.expect("Carrying on.")
            self.check_command(terminal)
            notice = machine.chapters("continue", "--note", "Write the tests.")["notice"].strip()
            terminal.enter("/new")
            terminal.expect_gone("Carrying on.")
            [request] = machine.scripted(lambda: terminal.enter("Go on"), "Going on.")
        self.assert_holds(request.text, notice)

    def test_copilot_hands_over(self):
        self.check_hands_over(Copilot(self.machine))

    def test_copilot_follows_its_summary(self):
        copilot = Copilot(self.machine)
        session = self.check_checkpoints(copilot, replaces=False, late=1)
        copilot.turn("/compact", session=session)
        [request] = copilot.turn("Go on", "Going on.", session=session)
        self.assert_holds(request.newest, CHECKPOINT, TASK)

    def test_copilot_starts_planning(self):
        self.check_starts_planning(Copilot(self.machine))

    def test_qwen_hands_over(self):
        self.check_hands_over(Qwen(self.machine), stubs=False)

    def test_qwen_follows_its_summary(self):
        """It does not wait for the hook."""
        self.check_checkpoints(Qwen(self.machine), replaces=False, late=MOST_STEPS)

    def test_qwen_starts_planning(self):
        self.check_starts_planning(Qwen(self.machine))

    def test_kilo_hands_over(self):
        self.check_hands_over(Kilo(self.machine))

    def test_kilo_replaces_its_summary(self):
        self.check_checkpoints(Kilo(self.machine), replaces=True)

    def test_kilo_starts_planning(self):
        self.check_starts_planning(Kilo(self.machine))
