"""Every figure in docs/benchmarks.md: `python -m benchmarks [FOLDER ...]`, with folders of real networks."""

import subprocess
import sys

PARTS = (
    "accuracy",
    "speed",
    "queries",
    "links",
    "updates",
    "many",
    "manifold",
    "files_io",
    "startup",
    "neo4j_io",
    "paper_rates",
)

if __name__ == "__main__":
    for name in PARTS:
        print(f"\n## {name}\n", flush=True)
        folders = sys.argv[1:] if name in ("accuracy", "links", "updates") else []
        subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *folders], check=True)
