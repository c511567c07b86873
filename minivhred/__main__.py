"""`python -m minivhred`."""

import sys

from minivhred.cli import main

sys.exit(main())
