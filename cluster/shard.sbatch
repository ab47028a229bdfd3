#!/usr/bin/env bash
# A task of a job array. Arguments: [--tasks=T] FOLDER SHARDS MODEL...
# Task I counts shard I and, if there are only T tasks, the shards I + T, I + 2T and so on.
#SBATCH --job-name=tallyfd
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --signal=B:USR1@60
set -euo pipefail

tasks=
if [[ $1 == --tasks=* ]]; then
    tasks=${1#*=}
    shift
fi
folder=$1 shards=$2
shift 2
task=$SLURM_ARRAY_TASK_ID
own=$(seq "$task" "${tasks:-$shards}" "$shards")
# The first is set only by --cpus-per-task, and so not by --exclusive.
threads=${SLURM_CPUS_PER_TASK:-${SLURM_CPUS_ON_NODE:-1}}

# The finished units, and the times at which sweeps last saved their layers.
progress() {
    local shard
    for shard in $own; do
        grep -cs '^{"done"' "$folder/$shard-of-$shards.log" | grep -v '^0$' || true
        stat -c '%n %y' "$folder/$shard-of-$shards.log".layer-???????????????? 2>/dev/null || true
    done
}
before=$(progress)

# Near its time limit the task goes back into the queue, unless it has saved nothing: it would
# then come back for ever. A requeue sends SIGTERM, and the next run resumes from the log.
requeue() {
    if [[ $(progress) != "$before" ]]; then
        scontrol requeue "${SLURM_ARRAY_JOB_ID}_$task" || true
    fi
}
trap requeue USR1

# Runs a command in the background, so that the signal is handled meanwhile.
run() {
    "$@" &
    local child=$!
    # The signal interrupts a wait. The last one gives the command's own status.
    while kill -0 "$child" 2>/dev/null; do
        wait "$child" || true
    done
    wait "$child"
}

for shard in $own; do
    log=$folder/$shard-of-$shards.log
    # After a requeue, the earlier run or its node may hold the log's lock for a while yet.
    if [[ -e $log ]]; then
        run flock "$log" true || true
    fi
    run tallyfd count --threads "$threads" --shard "$shard/$shards" --checkpoint "$log" "$@"
done
