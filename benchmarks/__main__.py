"""`python -m benchmarks [part ...]` prints the tables of docs/benchmarks.md."""

import importlib
import sys

for part in sys.argv[1:] or [
    "training",
    "library",
    "fitting",
    "reading",
    "uploads",
    "serving",
    "workbench",
    "features",
    "release",
    "scale",
    "accuracy",
    "scorecards",
]:
    importlib.import_module(f"benchmarks.{part}").main()
