#!/usr/bin/env bash
# A search with a worker on each GPU of the job. The arguments go to nas-run.
#   sbatch --nodes=2 --gres=gpu:4 --cpus-per-task=4 --time=4:00:00 jobs/search-gpu.sbatch --data D --out R --time 1d
#SBATCH --job-name=nas-search-gpu
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --signal=B:USR1@30
exec nas-job nas-run --backend cudnn "$@"
