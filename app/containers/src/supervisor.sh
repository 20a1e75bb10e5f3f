# shellcheck shell=sh
# Runs broker $0. /tmp/$0.pid has its process id while it lives. Once it has been ended, SIGCONT starts it again.
# A broker that ends unasked takes the container with it.

# These options make a short-lived JVM start fast, and leave the cores to the program under test.
set -- java -Xmx512m -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -Dlog4j2.level=INFO -cp '/opt/kafka/libs/*'
echo $$ >"/tmp/$0.supervisor"
"$@" kafka.tools.StorageTool format -t "$CLUSTER_ID" -c "/tmp/$0.properties" \
    --add-scram "SCRAM-SHA-256=$SCRAM_USER" --add-scram "SCRAM-SHA-512=$SCRAM_USER" || kill 1
while :; do
    : >"/tmp/$0.asked"
    "$@" kafka.Kafka "/tmp/$0.properties" &
    echo $! >"/tmp/$0.pid"
    wait $!
    [ -s "/tmp/$0.asked" ] || kill 1
    : >"/tmp/$0.pid"
    kill -STOP $$
done
