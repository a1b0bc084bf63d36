"""A worker that looks its answers up in a table such as NAS-Bench-Macro's, where a key has a digit for each layer.

nas-run --config table.json --set 'oracle.command=["python3", "table_worker.py", "TABLE"]' --out FOLDER --trials 100
"""

import json
import sys
from pathlib import Path


def main(path: Path) -> None:
    table = json.loads(path.read_text())
    for line in sys.stdin:
        job = json.loads(line)
        key = "".join(str(layer["choice"]) for layer in job["architecture"]["layers"])
        accuracy = table[key]["mean_acc"] / 100
        print(json.dumps({"trial": job["trial"], "cost": 1 - accuracy, "accuracy": accuracy}), flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
