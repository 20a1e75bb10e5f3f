# shellcheck shell=bash
# Installs a JDK and Maven if they are missing. Sourced, in this folder, by the scripts beside it.
# shellcheck source=scripts/packages.sh
source ../../scripts/packages.sh
need_jdk

# Two builds at once would spoil each other's files.
mkdir -p target
exec 9>target/lock
flock 9
