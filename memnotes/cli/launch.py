"""The program's entry point."""

import sys


def main() -> None:
    from memnotes.cli.main import run

    sys.exit(run(sys.argv[1:]))
