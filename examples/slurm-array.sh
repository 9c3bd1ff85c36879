#!/usr/bin/env bash
#SBATCH --job-name=limen
#SBATCH --array=1-50
#SBATCH --cpus-per-task=2
#SBATCH --time=12:00:00
#SBATCH --signal=B:TERM@60
#SBATCH --requeue
#
# Fifty tasks work on one study. From this folder, with LIMEN_URL and LIMEN_TOKEN exported:
#   sbatch slurm-array.sh STUDY
set -euo pipefail
cd "$SLURM_SUBMIT_DIR"

# exec lets Slurm's SIGTERM reach the runner, which then hands its trials back.
exec limen run "$1" \
  --parallel "$SLURM_CPUS_PER_TASK" \
  --worker "$SLURM_ARRAY_JOB_ID-$SLURM_ARRAY_TASK_ID" \
  --time-limit 4h \
  -- ./solver.sh {a} {b}
