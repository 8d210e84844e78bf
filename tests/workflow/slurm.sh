#!/usr/bin/env bash
# Run the smoke workflow on a real one-node Slurm, and check that it gives a local run's bytes.
# As root, on Debian:  apt-get install slurmctld slurmd slurm-client munge iproute2
#                      ./run tests/workflow/slurm.sh
# Slurm lives in namespaces of its own: it has only loopback, and ends when this script does.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
if [ "${1:-}" != --inside ]; then
    exec unshare --net --uts --mount --pid --fork --mount-proc "$0" --inside
fi

work=$(mktemp -d)
hostname localhost
ip link set lo up
ip address add 127.0.0.2/8 dev lo # Slurm's name look-ups want an address besides 127.0.0.1
mount -t tmpfs none /etc/slurm
mount -t tmpfs none /run
mkdir -p /run/munge "$work"/{state,spool,local,slurm}
mungekey --create --keyfile "$work/munge.key"
munged --force --key-file "$work/munge.key" --log-file "$work/munge.log" --seed-file "$work/seed"

cat >/etc/slurm/slurm.conf <<CONF
ClusterName=test
SlurmctldHost=localhost
SlurmUser=root
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool
SlurmctldLogFile=$work/slurmctld.log
SlurmdLogFile=$work/slurmd.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
MinJobAge=3600
NodeName=localhost CPUs=4 RealMemory=16000
PartitionName=main Nodes=localhost Default=YES MaxTime=INFINITE State=UP
CONF
slurmctld
slurmd
timeout 60 sh -c 'until [ "$(sinfo -h -o %t)" = idle ]; do sleep 1; done'

smoke=(--snakefile "$root/Snakefile" --configfile "$root/workflow/config/smoke.yaml")
(cd "$work/slurm" && timeout 3000 snakemake "${smoke[@]}" --profile "$root/profiles/slurm" \
    --slurm-status-command squeue --slurm-init-seconds-before-status-checks 3 \
    --seconds-between-status-checks 2)
(cd "$work/local" && snakemake "${smoke[@]}" --cores all --quiet all)

# The two that are left out hold CPU times.
for folder in data/generated/smoke results/smoke/tables results/smoke/figures; do
    diff -r --exclude "cost*" --exclude "small_*" "$work/local/$folder" "$work/slurm/$folder"
done
jobs=$(squeue -h -t completed | wc -l)
[ "$jobs" -gt 0 ]
echo "$jobs Slurm jobs made the same datasets, tables and figures as a local run."
rm -rf "$work"
