from enum import IntEnum


class Exit(IntEnum):
    """Exit codes. 2 is click's own, for a command line that it cannot parse."""

    OK = 0
    ERROR = 1
    FAILED = 3
    CANCELED = 4
    NEEDS_INPUT = 5
    STILL_OPEN = 6
    LOST = 7
    INTERRUPTED = 130


class Problem(Exception):
    """Ends a command with one line that names the fix. `status` is 0 unless a server answered."""

    def __init__(self, message: str, code: str, status: int = 0) -> None:
        super().__init__(message)
        self.message, self.code, self.status = message, code, status


class Unreachable(Problem):
    """Worth trying again: the server, or a proxy before it, gave no real answer."""

    def __init__(self, message: str) -> None:
        super().__init__(message, "unreachable")
