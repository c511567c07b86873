"""`python -m minivhred`."""

import sys

from minivhred.cli import main

if __name__ == "__main__":
    sys.exit(main())
