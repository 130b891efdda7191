"""How soon a hundred busy sites are well again after each fault: python -m benchmarks.faults

The fault test, under the load of benchmarks/load.py. It fails if anything is lost or doubled.
"""

import tempfile
from pathlib import Path

from tests.ops.test_faults import test_scaled_out

if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="dflweb-faults-") as folder:
        test_scaled_out(Path(folder), sites=100, megabytes=1000)
