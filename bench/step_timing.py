"""How to ask `nas-train --bench` for a timing, and what its answer says of a GPU's slow paths."""

from pathlib import Path
from typing import Any

from common import ROOT, Word, settings

# The stand-in of tests/gpu runs a kernel's threads one by one, so it gets small steps.
STAND_IN_BATCH = 2
# Such networks as searches deliver. The last three are the first seeds for CIFAR-10, spoken digits and a table.
WINNERS = [ROOT / "networks" / f"{name}.json" for name in ("inverted", "seed", "sound", "table")]


def bench_words(
    build: Path, network: Path, backend: str, precision: str, batch: int, optimizer: str = "adamw"
) -> list[Word]:
    values = {"training.precision": precision, "training.batch": batch, "training.optimizer": optimizer}
    return [build / "bin/nas-train", network, "--bench", "--config", "paper", "--backend", backend, *settings(values)]


def slow_paths(timing: dict[str, Any]) -> list[str]:
    complaints = []
    if timing.get("fallbacks"):
        complaints.append(f"cuDNN refused {timing['fallbacks']} of the convolutions, and our plain kernel ran instead")
    if timing.get("method") != "graph":
        complaints.append(f"a step is no CUDA graph: {timing.get('capture_failure', 'no reason was given')}")
    return complaints
