from rig.agents import ClaudeCode, Codex, Dsh
from rig.case import Case


class Install(Case):
    def test_doctor_agrees_with_codex_about_trust(self):
        machine, codex = self.machine, Codex(self.machine)
        machine.chapters("install", "codex")
        self.assert_holds(str(machine.chapters("doctor", status=1)), "untrusted")
        codex.turn("Before trust", "Noted.")
        self.assertEqual(machine.archived(), "")
        codex.trust_hooks()
        machine.chapters("doctor")
        [request] = codex.turn("After trust", "Noted.")
        self.assert_holds(request.text, "mcp__chapters", "chapters-continue")
        self.assert_holds(machine.archived(), "After trust")

    def test_dsh_leaves_other_projects_alone(self):
        machine, dsh = self.machine, Dsh(self.machine)
        dsh.install()
        machine.project = machine.root / "other"
        machine.project.mkdir()
        [ours] = dsh.turn("Hello", "Hello.")
        dsh.profile = "headless"
        [standard] = dsh.turn("Hello", "Hello.")
        self.assertEqual(ours.body, standard.body)
        self.assertEqual(list(machine.project.iterdir()), [])

    def test_claude_code_archives_after_a_clean(self):
        machine, claude = self.machine, ClaudeCode(self.machine)
        claude.install()
        machine.run("git", "clean", "-ffdxq")
        [request] = claude.turn("Work after the clean", "Done.")
        self.assert_holds(request.text, "chapters_search")
        claude.turn("Work some more", "Done.")
        self.assert_holds(machine.archived(), "Work after the clean")
        self.assertEqual(machine.run("git", "status", "--porcelain"), "")

    def test_uninstall_leaves_the_settings_as_they_were(self):
        machine, claude, dsh = self.machine, ClaudeCode(self.machine), Dsh(self.machine)
        settings = machine.project / ".claude/settings.local.json"
        machine.write(settings, '{"permissions":{"allow":["Read"]}}')
        machine.chapters("install")
        claude.turn("Hello", "Hello.")
        dsh.turn("Hello", "Hello.")
        machine.chapters("uninstall")

        self.assertEqual(settings.read_text(), '{"permissions":{"allow":["Read"]}}')
        left = sorted(path.name for path in machine.project.iterdir())
        self.assertEqual(left, [".claude", ".dockerignore", ".dsh-chapters", ".git", ".hgignore"])
        self.assertFalse((machine.home / ".dsh/profiles").exists())
        [request] = claude.turn("Unobserved", "Hello.")
        self.assert_lacks(request.text, "chapters_search")
        self.assert_lacks(machine.archived(), "Unobserved")
