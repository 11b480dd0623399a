from rig.agents import ClaudeCode, Dsh
from rig.case import Case

OUTPUT = "".join(f"{number}\n" for number in range(1, 170_001))


class Arrival(Case):
    def check_a_megabyte_is_stubbed(self, agent):
        self.assertGreater(len(OUTPUT), 1 << 20)
        agent.install()
        _, request = agent.turn("Count", agent.shell("seq 170000"), "Counted.")
        self.assertLess(len(request.newest), 2_000)
        [artifact] = self.machine.project.glob(".dsh-chapters/20*/artifacts/*")
        self.assertTrue(artifact.read_text() == OUTPUT, "the artifact is not the whole output")
        self.assert_holds(request.newest, artifact.stem)
        self.assert_holds(self.machine.archived(), str(artifact.relative_to(self.machine.project)))
        self.machine.chapters("verify")

    def test_claude_code_never_sees_a_megabyte_result(self):
        self.check_a_megabyte_is_stubbed(ClaudeCode(self.machine))

    def test_dsh_never_sees_a_megabyte_result(self):
        self.check_a_megabyte_is_stubbed(Dsh(self.machine))
