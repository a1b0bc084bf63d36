#!/usr/bin/env bash
# A search with a worker on each core of the job. The arguments go to nas-run.
#   sbatch --nodes=2 --cpus-per-task=32 --time=4:00:00 jobs/search-cpu.sbatch --data D --out R --time 1d
#SBATCH --job-name=nas-search-cpu
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --signal=B:USR1@30
exec nas-job nas-run --backend cpu "$@"
