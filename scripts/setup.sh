# shellcheck shell=bash
# Sourced by the other scripts: moves to the repository's root, and installs what a fresh Debian machine lacks.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
target=$(realpath -m "${CARGO_TARGET_DIR:-target}")
rjvm=$target/release/rjvm

# Installs those of the named Debian packages that are missing.
install_packages() {
    local missing=() as_root=() package
    if ! command -v apt-get > /dev/null; then
        [ $# -eq 0 ] || echo "This is not Debian: make sure that the equivalents of these are installed: $*" >&2
        return
    fi
    for package in "$@"; do
        [ "$(dpkg-query --show --showformat='${db:Status-Status}' "$package" 2> /dev/null)" = installed ] ||
            missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    [ "$(id -u)" -eq 0 ] || as_root=(sudo)
    echo "Installing missing Debian packages${as_root[*]:+ with sudo}: ${missing[*]}" >&2
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}" > /dev/null
}

# Installs the packages that a command prints, one to a line.
install_packages_listed_by() {
    local listing packages
    listing=$("$@")
    read -r -d '' -a packages <<< "$listing" || true
    install_packages "${packages[@]}"
}

jdk_17_home() {
    local home
    for home in "${JAVA_HOME:-}" /usr/lib/jvm/*; do
        if [ -x "$home/bin/javac" ] && grep -qs '^JAVA_VERSION="17\b' "$home/release"; then
            echo "$home"
            return
        fi
    done
    return 1
}

# Sets JAVA_HOME to a JDK 17.
choose_jdk() {
    jdk_17_home > /dev/null || install_packages openjdk-17-jdk-headless
    JAVA_HOME=$(jdk_17_home) || { echo "Found no JDK 17: install one, and set JAVA_HOME to its folder." >&2; exit 1; }
    export JAVA_HOME
}

# Chooses the JDK, and builds the release binary and libjvm.so.
build_rjvm() {
    command -v cc > /dev/null || install_packages gcc libc6-dev
    choose_jdk
    cargo build --release --locked --package rjvm-runtime --package rjvm-libjvm
    echo "Built $rjvm, which will run on $JAVA_HOME" >&2
}

# Like build_rjvm, unless RJVM names a binary.
choose_rjvm() {
    if [ -n "${RJVM:-}" ]; then
        rjvm=$RJVM
        choose_jdk
    else
        build_rjvm
    fi
}
