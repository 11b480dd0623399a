"""The base of every test."""

import unittest

from .machine import Machine


class Case(unittest.TestCase):
    def setUp(self) -> None:
        self.machine = Machine(self._testMethodName.removeprefix("test_")[:40])
        self.addCleanup(self.machine.close)

    def assert_holds(self, text: str, *parts: str) -> None:
        for part in parts:
            if part not in text:
                self.fail(f"{part!r} is not in what ends with:\n{text[-1500:]}")

    def assert_lacks(self, text: str, part: str) -> None:
        if (at := text.find(part)) >= 0:
            self.fail(f"{part!r} is in:\n{text[max(at - 500, 0) : at + 500]}")

    def add_rule(self, text: str) -> None:
        rule = self.machine.chapters("rules", "add", text)["id"]
        self.machine.chapters("rules", "approve", rule, "--yes")
