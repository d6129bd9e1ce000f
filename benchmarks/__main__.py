"""Every figure in docs/benchmarks.md: `python -m benchmarks [FOLDER ...]`, with folders of real networks."""

import subprocess
import sys

if __name__ == "__main__":
    for name in "accuracy", "speed", "queries", "files_io", "neo4j_io", "many", "startup":
        print(f"\n## {name}\n", flush=True)
        folders = sys.argv[1:] if name == "accuracy" else []
        subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *folders], check=True)
