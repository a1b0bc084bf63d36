"""What people use today: Optuna's TPE with a median pruner and PyTorch, on the default space without its seeds.

bench/optuna_pytorch.py CIFAR_FOLDER SECONDS [SEED], with the peers' Python. It uses the cores that it is given, and the
limits, trial size, recipe and division of the time that nas-run settles on there.
"""

import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import optuna
import torch
from common import ROOT, command
from torch.nn.functional import cross_entropy

sys.path.insert(0, str(ROOT / "peers"))
from torch_network import build_network  # noqa: E402
from torch_step import keep_freed_memory  # noqa: E402
from torch_train import Split, evaluate, flip_and_shift, read_batches  # noqa: E402

SEARCH_SHARE = 0.25


class Trainer:
    def __init__(self, architecture: dict[str, Any], data: Split, batch: int) -> None:
        self.network = build_network(architecture).to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.optimizer = torch.optim.AdamW(self.network.parameters(), weight_decay=0.05, fused=True)
        self.data, self.batch = data, batch

    def step(self, rows: torch.Tensor, done: float, augment: bool) -> None:
        images = flip_and_shift(self.data[0][rows]) if augment else self.data[0][rows]
        self.optimizer.param_groups[0]["lr"] = 0.01 * max(min(0.04 + 4.8 * done, (1 - done) / 0.8), 0)
        self.optimizer.zero_grad()
        logits = self.network(images.contiguous(memory_format=torch.channels_last))
        cross_entropy(logits, self.data[1][rows], label_smoothing=0.1).backward()
        self.optimizer.step()

    def batches(self, examples: int) -> tuple[torch.Tensor, ...]:
        return tuple(torch.randperm(examples)[: examples // self.batch * self.batch].split(self.batch))


def suggest(trial: optuna.Trial, space: dict[str, Any]) -> dict[str, Any]:
    layers = []
    for gene in range(space["layers"]):
        entry = space["types"][trial.suggest_categorical(f"{gene}", range(len(space["types"])))]
        layer = {
            key: value[trial.suggest_int(f"{gene}.{entry['type']}.{key}", 0, len(value) - 1)]
            if isinstance(value, list)
            else value
            for key, value in entry.items()
        }
        layers += [layer] * (layer["type"] != "disabled")
    return {"input": space["input"], "classes": space["classes"], "layers": layers}


def check(architecture: dict[str, Any], macs: int) -> dict[str, Any]:
    words = [str(command("nas-decode")), "--json", "--architecture", "/dev/stdin", "--set", f"limits.macs={macs}"]
    return dict(json.loads(subprocess.check_output(words, input=json.dumps(architecture), text=True)))


def search(config: dict[str, Any], macs: int, training: Split, validation: Split, end: float, seed: int) -> Any:
    held = tuple(part[: config["data"]["validation_limit"]] for part in validation)

    def objective(trial: optuna.Trial) -> float:
        verdict = check(suggest(trial, config["space"]), macs)
        if not verdict["feasible"]:
            return float(verdict["cost"])
        trial.set_user_attr("network", verdict)
        trainer, epochs = Trainer(verdict["architecture"], training, 32), config["training"]["epochs"]
        for epoch in range(epochs):
            batches = trainer.batches(config["data"]["limit"])
            for index, rows in enumerate(batches):
                trainer.step(rows, (epoch + index / len(batches)) / epochs, augment=False)
            cost = evaluate(trainer.network, (held[0], held[1]))[0]
            trial.report(cost, epoch)
            if epoch + 1 < epochs and trial.should_prune():
                raise optuna.TrialPruned
        return cost

    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed), pruner=optuna.pruners.MedianPruner())
    while time.monotonic() < end or not any(trial.user_attrs for trial in study.get_trials(deepcopy=False)):
        study.optimize(objective, n_trials=1)
    print(f"{sum('network' in trial.user_attrs for trial in study.trials)} of {len(study.trials)} trials were feasible")
    return study.best_trial.user_attrs["network"]


def main(data: Path, seconds: float, seed: int) -> None:
    words = [str(command("nas-run")), "--data", str(data), "--time", str(seconds), "--dry-run", "--backend", "cpu"]
    dry = subprocess.run(words, capture_output=True, text=True, check=True)
    config = json.JSONDecoder().raw_decode(dry.stdout)[0]
    macs = int(re.findall(r"up to ([\d,]+) MACs", dry.stderr)[0].replace(",", ""))
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    keep_freed_memory()
    torch.set_num_threads(len(os.sched_getaffinity(0)))
    torch.set_flush_denormal(True)
    torch.manual_seed(seed)

    start = time.monotonic()
    images, labels = read_batches(sorted(data.glob("data_batch_*.bin.gz")))
    deviation, mean = torch.std_mean(images[:45000], (0, 2, 3), keepdim=True)
    images = (images - mean) / deviation
    training, validation = (images[:45000], labels[:45000]), (images[45000:], labels[45000:])
    winner = search(config, macs, training, validation, start + SEARCH_SHARE * seconds, seed)

    trainer, begun = Trainer(winner["architecture"], training, 64), time.monotonic()
    while time.monotonic() < start + seconds:
        for rows in trainer.batches(45000):
            if (done := (time.monotonic() - begun) / (start + seconds - begun)) < 1:
                trainer.step(rows, done, augment=True)
    test_images, test_labels = read_batches([data / "test_batch.bin.gz"])
    accuracy = evaluate(trainer.network, ((test_images - mean) / deviation, test_labels))[1]
    print(json.dumps({"test_accuracy": accuracy, **winner}))


if __name__ == "__main__":
    main(Path(sys.argv[1]), float(sys.argv[2]), int(sys.argv[3]) if len(sys.argv) > 3 else 1)
