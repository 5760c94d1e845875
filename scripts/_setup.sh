# Sourced by ./run and ./test: installs what is missing, and nothing twice.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
venv=$root/.venv
opengl_packages=(libgl1 libglu1-mesa libgl1-mesa-dri libglx-mesa0 fontconfig)
font_packages=(fonts-noto-core fonts-noto-cjk) # for text in other scripts

say() { echo "shieldwall: $*" >&2; }

# Debian and Ubuntu only; elsewhere the system's own libraries are taken to be there.
install_system_packages() {
    command -v apt-get >/dev/null || return 0
    local package missing=() as_root=()
    for package in "$@"; do
        dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' ||
            missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    [ "$(id -u)" -eq 0 ] || as_root=(sudo)
    say "installing ${missing[*]}"
    local apt=(${as_root[@]+"${as_root[@]}"} env DEBIAN_FRONTEND=noninteractive apt-get -qq)
    "${apt[@]}" update >&2 || true
    "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >/dev/null ||
        say "that failed; as root, run: apt-get install ${missing[*]}"
}

find_python() {
    local python
    for python in ${PYTHON:-} python3 python3.13 python3.12 python3.11; do
        if "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
            echo "$python"
            return
        fi
    done
    say "Python 3.11 or later is needed; install it, or name it in PYTHON"
    return 1
}

# $1 is "" or "[dev]".
install_project() {
    local stamp=$venv/installed$1 wanted python
    wanted="$root $(cksum <"$root/pyproject.toml")"
    if [ "$(cat "$stamp" 2>/dev/null)" != "$wanted" ]; then
        if ! "$venv/bin/python" -m pip --version >/dev/null 2>&1; then
            command -v python3 >/dev/null || install_system_packages python3
            python=$(find_python)
            "$python" -c 'import ensurepip' 2>/dev/null || install_system_packages python3-venv
            "$python" -m venv "$venv"
        fi
        say "installing Python packages into $venv"
        "$venv/bin/python" -m pip install --quiet --editable "$root$1" >&2
        echo "$wanted" | tee "$stamp" >"$venv/installed"
    fi
    export PATH=$venv/bin:$PATH
}
