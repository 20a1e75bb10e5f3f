# shellcheck shell=bash
# Installs system packages. Sourced by the scripts that need some.

# Whether every one of the given commands is on the path.
have() {
    local name
    for name in "$@"; do
        command -v "$name" >/dev/null || return 1
    done
}

fail() {
    echo "error: $*" >&2
    exit 1
}

# Ends the script unless the user agrees to install $1. Root and CI are not asked.
confirm_install() {
    if ((EUID == 0)) || [[ -n ${CI:-} ]]; then
        echo "Installing $1" >&2
        return
    fi
    local answer=
    [[ -t 0 ]] && read -r -p "Install $1? [y/N] " answer
    [[ $answer == [yY]* ]] || fail "install $1 and try again, or set CI=1 to have it installed without a question"
}

# install_packages DESCRIPTION "APT PACKAGES" "DNF PACKAGES"
install_packages() {
    local packages as_root=()
    ((EUID == 0)) || as_root=(sudo)
    have apt-get || have dnf || fail "install $1 and try again: there is neither apt-get nor dnf to do it with"
    confirm_install "$1"
    if have apt-get; then
        read -r -a packages <<<"$2"
        "${as_root[@]}" apt-get update -qq
        "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
            apt-get install -qq -y --no-install-recommends "${packages[@]}"
    else
        read -r -a packages <<<"$3"
        "${as_root[@]}" dnf install -q -y "${packages[@]}"
    fi >&2
}

has_jdk() {
    have javac && (($(javac -version 2>&1 | grep -oE '[0-9]+' | head -1) >= 17))
}

# Installs a JDK and Maven, unless they are there.
need_jdk() {
    if ! has_jdk || ! have mvn; then
        install_packages "a JDK and Maven" "default-jdk-headless maven" "java-latest-openjdk-devel maven"
        has_jdk || fail "Java 17 or later is needed, but the javac on the path is older"
    fi
}
