"""Mistakes a user can mend. The command line prints their message and exits with 2."""

from collections.abc import Collection


class ByfeelError(ValueError):
    """Bad input. The message names the cause and the mend."""


class FormatError(ByfeelError):
    """A stored file is missing, damaged or from a newer byfeel."""


class ChannelError(ByfeelError):
    """A reading or command is missing, unknown, of the wrong size or not finite."""


def require(condition: bool, message: str) -> None:
    if not condition:
        raise ByfeelError(message)


def require_known(kind: str, name: str, valid: Collection[str]) -> None:
    require(name in valid, f"Unknown {kind} {name!r}. Choose from: {', '.join(sorted(valid))}.")


def require_within(name: str, value: float, low: float, high: float) -> None:
    require(low <= value <= high, f"{name} must be from {low:,} to {high:,}, not {value}.")
