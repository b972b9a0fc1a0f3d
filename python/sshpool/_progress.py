"""What a fit says as it goes."""

import sys
import time
import warnings

QUIET_START = 2.0  # seconds in which a fit shows nothing unasked
BETWEEN_REDRAWS = 0.2
BETWEEN_LINES = 15.0  # in a log, where no line can be redrawn


class FitWarning(UserWarning):
    """Something about the graphs, the settings or the result may not be what you meant."""


class Progress:
    """Hears the native module's news, and shows it on stderr."""

    def __init__(self, verbose: bool | None) -> None:
        self.verbose = verbose
        self.redraws = sys.stderr is not None and sys.stderr.isatty() or "ipykernel" in sys.modules
        self.next_time = time.monotonic() + QUIET_START
        self.member = ""
        self.width = 0
        self.warned: set[str] = set()

    def __call__(self, kind: str, text: str) -> None:
        if kind == "warning":
            self._warn(text)
        elif kind == "member":
            self.member = f"{text}  "
        elif self.verbose:
            print(self.member + text, file=sys.stderr, flush=True)
        elif self.verbose is None and kind == "progress" and time.monotonic() >= self.next_time:
            self._show(self.member + text)

    def __enter__(self) -> "Progress":
        return self

    def __exit__(self, *_: object) -> None:
        self._clear()

    def _warn(self, text: str) -> None:
        if text not in self.warned:
            self.warned.add(text)
            self._clear()
            warnings.warn(text, FitWarning, stacklevel=4)

    def _show(self, line: str) -> None:
        self.next_time = time.monotonic() + (BETWEEN_REDRAWS if self.redraws else BETWEEN_LINES)
        if self.redraws:
            self.width = max(self.width, len(line))
            print(f"\r{line:{self.width}}", end="", file=sys.stderr, flush=True)
        else:
            print(line, file=sys.stderr, flush=True)

    def _clear(self) -> None:
        if self.width:
            print(f"\r{'':{self.width}}\r", end="", file=sys.stderr, flush=True)
            self.width = 0
