"""Telling the user about each wait for the compiler."""

import sys
from time import perf_counter

NOTICEABLE_SECONDS = 1.0
FIRST_WAIT_SECONDS = 3.0  # the first fit compiles several kernels, and one message covers them


class Waits:
    """A process's first compilation is announced at once. So is each later one that lasts."""

    def __init__(self) -> None:
        self.started, self.waited, self.is_announced = 0.0, 0.0, False

    def begin(self) -> None:
        self.started = perf_counter()
        if self.waited == 0:
            self._announce("its kernels for this processor")

    def go_on(self) -> None:
        if not self.is_announced and perf_counter() - self.started > NOTICEABLE_SECONDS:
            self._announce("more kernels, for this kind of work")

    def end(self) -> None:
        self.waited += perf_counter() - self.started
        self.is_announced = self.waited < FIRST_WAIT_SECONDS

    def _announce(self, what: str) -> None:
        print(f"Bosco is compiling {what}: a wait of some seconds, once.", file=sys.stderr)
        self.is_announced = True
