"""A person at a terminal."""

import itertools
import shlex
import time

from .machine import Machine, wait_until


class Terminal:
    _numbers = itertools.count()

    def __init__(self, machine: Machine, *command: str) -> None:
        self._machine = machine
        # Beside the tests' folders, because a socket's path must be short.
        self._socket = machine.root.with_name(f"tmux-{next(self._numbers)}")
        line = f"{shlex.join(command)}; echo EXITED; read"
        self._tmux("new-session", "-d", "-x", "160", "-y", "60", line)

    def __enter__(self) -> "Terminal":
        return self

    def __exit__(self, *_: object) -> None:
        (self._machine.root / f"{self._socket.name}.screen").write_text(self.screen())
        self._tmux("kill-server")

    def _tmux(self, *arguments: str) -> str:
        return self._machine.run("tmux", "-S", str(self._socket), *arguments)

    def screen(self) -> str:
        return self._tmux("capture-pane", "-p", "-J")

    def expect(self, text: str) -> None:
        wait_until(lambda: text in self.screen(), lambda: f"no {text!r} in\n{self.screen()}")

    def expect_gone(self, text: str) -> None:
        wait_until(lambda: text not in self.screen(), lambda: f"{text!r} in\n{self.screen()}")

    def press(self, *keys: str) -> None:
        for key in keys:
            # Agents take keys that come in a burst for a paste.
            time.sleep(0.5)
            self._tmux("send-keys", key)

    def enter(self, line: str) -> None:
        self._tmux("send-keys", "-l", line)
        self.expect(line[-40:])
        self.press("Enter")
