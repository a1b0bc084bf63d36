"""A worker that trains in PyTorch, on the IDX or CIFAR-10 folder that the job names.

    nas-run --data DATA --out FOLDER --set 'oracle.command=["python", "pytorch_worker.py"]'

It follows the job's epochs, patience, examples, batch, rate, schedule, weight decay and label smoothing.
"""

import functools
import gzip
import json
import os
import sys
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.nn.functional import cross_entropy

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "peers"))
from torch_network import build_network  # noqa: E402

DEVICE = f"cuda:{os.environ['NAS_DEVICE']}" if "NAS_DEVICE" in os.environ and torch.cuda.is_available() else "cpu"
Split = tuple[torch.Tensor, torch.Tensor]


def read(folder: str, pattern: str) -> torch.Tensor:
    paths = sorted(Path(folder).glob(pattern))
    content = b"".join(
        gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes() for path in paths
    )
    return torch.from_numpy(np.frombuffer(content, np.uint8).copy())


@functools.cache
def load(folder: str, height: int, width: int, validation: float) -> tuple[Split, Split]:
    if any(Path(folder).glob("data_batch_*")):
        records = read(folder, "data_batch_*").reshape(-1, 3073)
        pixels, labels = records[:, 1:], records[:, 0]
    else:
        pixels, labels = read(folder, "train-images*")[16:], read(folder, "train-labels*")[8:]
    order = torch.randperm(len(labels), generator=torch.Generator().manual_seed(1))
    images = pixels.reshape(len(labels), -1, height, width)[order].to(DEVICE).float()
    classes = labels.unique(return_inverse=True)[1][order].to(DEVICE)
    held = round(validation * len(labels))
    images = (images - images[held:].mean()) / images[held:].std()
    return (images[held:], classes[held:]), (images[:held], classes[:held])


def train(job: dict[str, Any]) -> dict[str, Any]:
    recipe, (height, width, _) = job["training"], job["architecture"]["input"]
    (images, labels), (held_images, held_labels) = load(job["data"], height, width, job["validation"])
    torch.manual_seed(job["seed"])
    network = build_network(job["architecture"]).to(DEVICE)
    optimizer = torch.optim.AdamW(network.parameters(), recipe["learning_rate"], weight_decay=recipe["weight_decay"])
    examples = min(recipe["examples"], len(labels))
    batch = min(recipe["batch"], examples)
    steps = examples // batch
    best, curve = {"cost": float("inf")}, []
    for epoch in range(recipe["epochs"]):
        network.train()
        for step, rows in enumerate(torch.randperm(examples)[: steps * batch].split(batch)):
            if recipe["schedule"] == "one_cycle":
                done = (epoch * steps + step) / (recipe["epochs"] * steps)
                optimizer.param_groups[0]["lr"] = recipe["learning_rate"] * min(0.04 + 4.8 * done, (1 - done) / 0.8)
            optimizer.zero_grad()
            cross_entropy(network(images[rows]), labels[rows], label_smoothing=recipe["label_smoothing"]).backward()
            optimizer.step()
        with torch.no_grad():
            logits = torch.cat([network.eval()(part) for part in held_images.split(256)])
        curve.append(cross_entropy(logits, held_labels).item())
        if curve[-1] < best["cost"]:
            best = {"cost": curve[-1], "accuracy": (logits.argmax(1) == held_labels).float().mean().item()}
        elif epoch - curve.index(min(curve)) == recipe["patience"]:
            break
    return {**best, "epochs": len(curve), "curve": curve}


def main() -> None:
    for line in sys.stdin:
        job = json.loads(line)
        try:
            answer = train(job)
        except torch.OutOfMemoryError:
            answer = {"status": "out_of_memory"}
        print(json.dumps({"trial": job["trial"], **answer}), flush=True)


if __name__ == "__main__":
    main()
