"""Runs pytest once for each of `FIRST..LAST`, with `{}` in the other arguments as the seed.

Each run is a fresh fork, which saves importing pytest and its plug-ins every time.
"""

import gc
import os
import sys

import pytest


def main() -> None:
    first, last, *words = sys.argv[1:]
    pytest.main(["--version", "--version", "--noconftest", "--assert=plain"])
    gc.freeze()
    for seed in range(int(first), int(last) + 1):
        print(f"\nSEED {seed}", flush=True)
        if os.fork() == 0:
            status = pytest.main([word.replace("{}", str(seed)) for word in words])
            sys.stdout.flush()
            os._exit(status)
        os.wait()


if __name__ == "__main__":
    main()
