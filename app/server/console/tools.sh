# shellcheck shell=bash
# Installs what checks and tests the console, and goes to its folder. Sourced by `check` and `test`.
cd "$(dirname "${BASH_SOURCE[0]}")" || exit
# shellcheck source=scripts/packages.sh
source ../../../scripts/packages.sh

# Runs a command that installs something. Tests start side by side, and take turns.
alone() {
    exec 9<package-lock.json
    perl -MFcntl=:flock -e 'open(my $lock, "<&=9") or die $!; flock($lock, LOCK_EX) or die $!'
    "$@"
    exec 9<&-
}

install_tools() {
    have node npm || install_packages Node.js "nodejs npm" "nodejs npm"
    node -e 'process.exit(parseInt(process.versions.node) < 20 ? 1 : 0)' ||
        fail "the console's tests need Node.js 20 or later"
    if ! cmp -s package-lock.json node_modules/installed.json; then
        npm ci --ignore-scripts --no-audit --no-fund --loglevel=error >&2 </dev/null
        cp package-lock.json node_modules/installed.json
    fi
}

alone install_tools
