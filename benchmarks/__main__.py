import importlib
import os
import platform
import sys

import tests.conftest  # noqa: F401 - dummy credentials, and no way to reach AWS

NAMES = (
    "throughput",
    "latency",
    "routing",
    "cold_start",
    "growth",
    "cost",
    "interfaces",
    "producing",
    "dashboard",
)


def main() -> None:
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # commands are timed as they are installed
    wanted = sys.argv[1:] or NAMES
    if unknown := set(wanted) - set(NAMES):
        sys.exit(f"no benchmark {', '.join(sorted(unknown))}: choose from {', '.join(NAMES)}")
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
    for name in wanted:
        module = importlib.import_module(f"benchmarks.{name}")
        print(f"\n{name}: {module.__doc__.splitlines()[0]}", flush=True)
        for figure in module.run():
            print(f"  {figure}", flush=True)


if __name__ == "__main__":
    main()
