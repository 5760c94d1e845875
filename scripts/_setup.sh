# Sourced by ./run and ./test: installs what is missing, and nothing twice.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
venv=$root/.venv
opengl_packages=(libgl1 libegl1 libglu1-mesa libgl1-mesa-dri libglx-mesa0 fontconfig)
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

# Succeeds if the Python $1 is from 3.11 to 3.$2.
python_is_up_to() {
    "$1" -c "import sys; sys.exit(not (3, 11) <= sys.version_info[:2] <= (3, $2))" 2>/dev/null
}

# Prints PYTHON if it is usable, or else one for which pymunk 6.9 has wheels, or else a newer one.
find_python() {
    local python newest
    if [ -n "${PYTHON:-}" ] && python_is_up_to "$PYTHON" 99; then
        echo "$PYTHON"
        return
    fi
    for newest in 13 99; do
        for python in python3 python3.13 python3.12 python3.11; do
            if python_is_up_to "$python" "$newest"; then
                echo "$python"
                return
            fi
        done
    done
    say "Python 3.11 or later is needed; install it, or name it in PYTHON"
    return 1
}

# pip compiles pymunk where it has no wheel: after Python 3.13, and on Linux on Arm.
install_compiler_if_needed() {
    local machine version
    machine=$(uname -sm)
    if [[ $machine == Linux\ a* ]] || ! python_is_up_to "$venv/bin/python" 13; then
        version=$("$venv/bin/python" -c 'import sys; print("%d.%d" % sys.version_info[:2])')
        install_system_packages build-essential libffi-dev
        "$venv/bin/python" -c 'import os, sysconfig
os.stat(sysconfig.get_path("include") + "/Python.h")' 2>/dev/null ||
            install_system_packages "python$version-dev"
        command -v cc >/dev/null ||
            say "pymunk must be compiled for Python $version on $machine; install a C compiler"
    fi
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
        install_compiler_if_needed
        say "installing Python packages into $venv"
        "$venv/bin/python" -m pip install --quiet --prefer-binary --editable "$root$1" >&2
        echo "$wanted" | tee "$stamp" >"$venv/installed"
    fi
    export PATH=$venv/bin:$PATH
}
