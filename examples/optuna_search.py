"""Optuna drives the oracle, with a trial in flight for each worker.

python optuna_search.py 100 nas-oracle --data DATA --out FOLDER
"""

import json
import subprocess
import sys

import optuna


def main(candidates: int, command: list[str]) -> None:
    with subprocess.Popen([*command, "--stdio"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as oracle:
        assert oracle.stdin and oracle.stdout
        ready = json.loads(oracle.stdout.readline() or sys.exit(oracle.wait()))
        study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=1, constant_liar=True))
        in_flight: dict[int, optuna.Trial] = {}
        sent = 0
        while sent < candidates or in_flight:
            while sent < candidates and len(in_flight) < ready["workers"]:
                trial = in_flight[sent] = study.ask()
                genes = [
                    trial.suggest_float(f"gene{i}", ready["lower"], ready["upper"]) for i in range(ready["dimensions"])
                ]
                print(json.dumps({"id": sent, "genes": genes}), file=oracle.stdin, flush=True)
                sent += 1
            answer = json.loads(oracle.stdout.readline() or sys.exit(oracle.wait()))
            trial = in_flight.pop(answer["id"])
            trial.set_user_attr("architecture", answer["architecture"])
            study.tell(trial, answer["cost"])
    print(json.dumps({"cost": study.best_value, **study.best_trial.user_attrs}))


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2:])
