"""tutorials/vhred.py, run as a reader runs it."""

import re
import subprocess
import sys

from minivhred.corpus import ToyWorld
from publishing import TUTORIALS


def test_it_trains_to_within_three_per_cent_of_the_floor_and_talks():
    said = subprocess.check_output([sys.executable, TUTORIALS / "vhred.py"], text=True)
    loss, floor = map(float, re.search(r"ELBO (\S+), floor (\S+)\.", said).groups())
    assert floor == round(ToyWorld().floor(), 4) and loss < 1.03 * floor
    replies = {line.strip() for line in said.splitlines()[-8:]}
    assert len(replies) > 1 and replies <= set(ToyWorld().replies("parakeets").values())
