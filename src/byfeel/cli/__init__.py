"""The command line: flags in, one public function called, the result printed."""

import sys
from collections.abc import Sequence

import tyro

from byfeel.cli import commands
from byfeel.core.errors import ByfeelError

COMMANDS = {
    "train": commands.train,
    "eval": commands.evaluate,
    "play": commands.play,
    "bench": commands.bench,
}


def main(args: Sequence[str] | None = None) -> None:
    args = sys.argv[1:] if args is None else args
    try:
        tyro.extras.subcommand_cli_from_dict(
            COMMANDS,
            prog="byfeel",
            description="Teach a robot hand a skill from its own senses, on a CPU, in minutes.",
            args=args or ["--help"],
            config=(
                tyro.conf.OmitArgPrefixes,
                tyro.conf.FlagCreatePairsOff,
                tyro.conf.DisallowNone,
            ),
        )
    except (ByfeelError, OSError) as error:
        print(f"byfeel: {error}", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        resumes = " The same command resumes." if args[0] == "train" else ""
        print(f"byfeel: stopped.{resumes}", file=sys.stderr)
        sys.exit(130)
