#!/usr/bin/env bash
# Adds up a count's shards. FOLDER/total appears whole or not at all. Arguments: FOLDER SHARDS
#SBATCH --job-name=tallyfd-merge
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --kill-on-invalid-dep=yes
set -euo pipefail

folder=$1 shards=$2
total=$(tallyfd merge "$folder"/*"-of-$shards.log")
echo "$total" >"$folder/total.$SLURM_JOB_ID"
mv "$folder/total.$SLURM_JOB_ID" "$folder/total"
