"""python -m benchmarks [PART...]: prints each part as a Markdown table."""

import argparse
import os
import platform
from importlib import import_module
from pathlib import Path

PARTS = (
    *("analysis", "scaling", "commands", "latency", "services", "workers", "proxy"),
    *("lists", "bulk", "exports", "endurance", "phone"),
)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}; default: all")
    parser.add_argument(
        "--corpora", type=Path, default=Path("../shared/corpora"), help="else synthetic vowels"
    )
    parser.add_argument("--shape", choices=("embedded", "compose"), action="append", help="default: both")
    parser.add_argument(
        "--quick", action="store_true", help="smaller sizes, of about a minute a part and shape"
    )
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep filled clinics there, to use again")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"unknown parts: {', '.join(unknown)}")
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
    for part in options.parts or PARTS:
        import_module(f"benchmarks.{part}").run(options)


main()
