# shellcheck shell=sh
# The first process of a cluster's container. Both scripts use only the shell's own commands.
trap 'exit 1' TERM
broker=1
while [ $broker -le "$BROKERS" ]; do
    eval "printf '%s\n' \"\$BROKER_$broker\"" >/tmp/$broker.properties
    /bin/sh -c "$SUPERVISOR" $broker &
    broker=$((broker + 1))
done
wait
