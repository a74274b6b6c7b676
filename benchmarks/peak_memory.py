"""The most memory that the `linnet` command holds."""

import subprocess
import sys
from pathlib import Path

COMMAND = Path(__file__).parents[1] / "build/bin/linnet"


def peak_megabytes(*arguments: object) -> float:
    # A child starts with its parent's peak, so this file stands between, as a small process.
    return float(subprocess.check_output([sys.executable, __file__, *map(str, arguments)]))


if __name__ == "__main__":
    import resource

    subprocess.run([COMMAND, *sys.argv[1:]], check=True, capture_output=True)
    print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e6)
