#!/usr/bin/env bash
# One shard of a count, as a task of a job array. Arguments: FOLDER SHARDS MODEL...
#SBATCH --job-name=tallyfd
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --signal=B:USR1@60
set -euo pipefail

folder=$1 shards=$2
shift 2
shard=$SLURM_ARRAY_TASK_ID
log=$folder/$shard-of-$shards.log

finished_units() {
    grep -sc '^{"done"' "$log" || [[ -e $log ]] || echo 0
}
before=$(finished_units)

# Near its time limit the task goes back into the queue, unless it has finished nothing: it would
# then come back for ever. A requeue sends SIGTERM, and the next run resumes from the log.
requeue() {
    if (($(finished_units) > before)); then
        scontrol requeue "${SLURM_ARRAY_JOB_ID}_$shard" || true
    fi
}
trap requeue USR1

tallyfd count --threads "${SLURM_CPUS_PER_TASK:-1}" --shard "$shard/$shards" --checkpoint "$log" "$@" &
counter=$!

# The signal interrupts a wait. The last one gives the counter's own status.
while kill -0 "$counter" 2>/dev/null; do
    wait "$counter" || true
done
wait "$counter"
