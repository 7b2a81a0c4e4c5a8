"""``python -m priorwise`` is the ``priorwise`` command."""

import sys

from priorwise.cli import main

if __name__ == "__main__":
    sys.exit(main())
