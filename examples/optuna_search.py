"""Optuna drives the oracle, with a trial in flight for each worker.

python optuna_search.py 100 --data DATA --out FOLDER
"""

import argparse
import json

import optuna
from tlbo_nas import Oracle


def main(candidates: int, data: str | None, out: str, config: str | None) -> None:
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=1, constant_liar=True))
    with Oracle(data, out, config=config) as oracle:

        def propose() -> None:
            trial = study.ask()
            oracle.submit([trial.suggest_float(f"gene{i}", 0, oracle.upper) for i in range(oracle.dimensions)], trial)

        for _ in range(min(oracle.workers, candidates)):
            propose()
        while answer := oracle.wait():
            answer["id"].set_user_attr("architecture", answer["architecture"])
            study.tell(answer["id"], answer["cost"])
            if len(study.trials) < candidates:
                propose()
    print(json.dumps({"cost": study.best_value, **study.best_trial.user_attrs}))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("candidates", type=int)
    parser.add_argument("--data")
    parser.add_argument("--out", required=True)
    parser.add_argument("--config")
    main(**vars(parser.parse_args()))
