"""How busy the host of a virtual machine is."""

import os
from pathlib import Path


def stolen_seconds():
    """Return the CPU time that the host has withheld since boot. It makes ticks late."""
    return int(Path("/proc/stat").read_text().split()[8]) / os.sysconf("SC_CLK_TCK")
