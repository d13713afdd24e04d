# Shared by the scripts of this folder, which run from the repository's root.

# Neither speeds up a build that is made once.
export CARGO_INCREMENTAL=${CARGO_INCREMENTAL:-0} CARGO_PROFILE_DEV_DEBUG=${CARGO_PROFILE_DEV_DEBUG:-false}
TARGET=${CARGO_TARGET_DIR:-$PWD/target}

# Runs the function of this name, and says how long it took.
stage() {
    declare -F "$1" >/dev/null || { echo "there is no stage called $1" >&2; exit 2; }
    local started=$SECONDS
    echo "== $1"
    "$1"
    echo "== $1: passed in $((SECONDS - started)) s"
}

# The README's `cargo run --release --`.
tickwork() {
    cargo run --locked --release --config .ci/headless.toml -- "$@"
}

# Installs those of the Debian packages that are missing.
need_packages() {
    local missing=() package sudo=
    for package; do
        [[ $(dpkg-query -W -f '${Status}' "$package" 2>/dev/null) == *"ok installed"* ]] || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    ((EUID == 0)) || sudo=sudo
    $sudo apt-get update -qq
    $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}
