"""The `sshpool-train` command."""

import signal
import sys

from . import _native


def main() -> int:
    # Python's handler would wait for the command to end.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return 0 if _native.command_line(sys.argv[0], sys.argv[1:]) else 1
