#!/usr/bin/env bash
# An oracle for an optimizer that runs elsewhere, on the job's GPUs or else its cores. The arguments go to nas-oracle.
#   sbatch --nodes=2 --gres=gpu:4 --time=4:00:00 jobs/oracle.sbatch --data D --out R --files EXCHANGE
#SBATCH --job-name=nas-oracle
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --signal=B:USR1@30
exec nas-job nas-oracle "$@"
