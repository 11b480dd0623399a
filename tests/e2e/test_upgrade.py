"""A project in which 0.1.0 ran `install`, and whose program has since been replaced."""

import hashlib
import json
from pathlib import Path

from rig.agents import ClaudeCode, Codex, Dsh, Gemini, Opencode
from rig.case import Case
from rig.long_job import fill
from rig.model import SUMMARY

# All that 0.1.0 wrote, by path; a folder is null. It is never regenerated.
FIXTURE = Path(__file__).parents[1] / "fixtures/installed-by-0.1.0.json"
CHECKPOINT = "# Checkpoint: "


class Upgrade(Case):
    def start_as_installed(self, agent):
        """Gives a session that the old hooks have archived."""
        machine = self.machine
        machine.model.window = agent.narrow()
        digest = hashlib.sha256(bytes(machine.project)).hexdigest()[:16]
        text = FIXTURE.read_text().replace("{root}", str(machine.root)).replace("{digest}", digest)
        for path, content in json.loads(text).items():
            if content is None:
                (machine.root / path).mkdir(parents=True, exist_ok=True)
            else:
                machine.write(machine.root / path, content)
        agent.trust_hooks()
        [request] = agent.turn("Before the upgrade", "Noted.")
        self.assert_holds(request.text, "chapters_search")
        self.assert_holds(machine.archived(), "Before the upgrade")
        return machine.latest_session()

    def assert_compacts(self, agent, session, *, summary, checkpoint):
        [request] = fill(agent, session, 1)
        self.assertEqual(SUMMARY in request.text, summary)
        self.assertEqual(request.text.count(CHECKPOINT), checkpoint)

    def upgrade(self, agent):
        machine = self.machine
        self.assert_holds(str(machine.chapters("doctor", status=1)), "git chapters install")
        machine.chapters("install")
        report = machine.chapters("doctor", status=0 if isinstance(agent, Codex) else 1)
        faulty = {host["host"] for host in report["hosts"] if host["problems"]}
        self.assertLessEqual(faulty, {"codex"}, "which alone wants to be trusted")

    def check_uninstall(self):
        machine = self.machine
        machine.chapters("uninstall")
        left = sorted(path.name for path in machine.project.iterdir())
        self.assertEqual(left, [".dockerignore", ".dsh-chapters", ".git", ".hgignore"])
        self.assertFalse((machine.home / ".dsh/profiles").exists())
        self.assertFalse((machine.project / ".git/hooks/post-checkout").exists())
        self.assert_lacks((machine.home / ".claude.json").read_text(), '"git-chapters"')
        self.assert_lacks((machine.project / ".git/info/exclude").read_text(), "install")
        machine.chapters("verify")

    def test_claude_code_upgrades(self):
        claude = ClaudeCode(self.machine)
        session = self.start_as_installed(claude)
        self.assert_compacts(claude, session, summary=True, checkpoint=1)
        self.upgrade(claude)
        self.assert_compacts(claude, session, summary=False, checkpoint=1)
        self.check_uninstall()

    def test_codex_upgrades_with_no_new_review(self):
        codex = Codex(self.machine)
        session = self.start_as_installed(codex)
        self.assert_compacts(codex, session, summary=True, checkpoint=1)
        self.upgrade(codex)
        self.assert_compacts(codex, session, summary=True, checkpoint=1)
        self.check_uninstall()

    def test_dsh_upgrades(self):
        dsh = Dsh(self.machine)
        session = self.start_as_installed(dsh)
        self.assert_compacts(dsh, session, summary=False, checkpoint=1)
        self.upgrade(dsh)
        self.assert_compacts(dsh, session, summary=False, checkpoint=1)
        self.check_uninstall()

    def test_gemini_upgrades(self):
        gemini = Gemini(self.machine)
        self.start_as_installed(gemini)
        self.upgrade(gemini)
        gemini.turn("After the upgrade", "Noted.")
        self.assert_holds(self.machine.archived(), "After the upgrade")
        self.check_uninstall()

    def test_opencode_upgrades(self):
        opencode = Opencode(self.machine)
        session = self.start_as_installed(opencode)
        self.assert_compacts(opencode, session, summary=True, checkpoint=0)
        self.upgrade(opencode)
        self.assert_compacts(opencode, session, summary=False, checkpoint=1)
        self.check_uninstall()
