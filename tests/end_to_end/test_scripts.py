"""How scripts/_setup.sh chooses a Python."""

import shutil
import subprocess
import sys

import pytest

from support.paths import ROOT


@pytest.mark.parametrize(
    ("minors", "chosen"),
    [
        ({"python3": 14, "python3.12": 12}, "python3.12"),
        ({"python3": 12, "python3.13": 13}, "python3"),
        ({"python3": 14}, "python3"),
        ({"python3": 10}, ""),
    ],
)
def test_a_python_that_has_wheels_is_preferred(tmp_path, minors, chosen):
    for name, minor in minors.items():
        pretend = f"import sys; sys.version_info = (3, {minor})"
        (tmp_path / name).write_text(f'#!/bin/sh\nexec {sys.executable} -S -c "{pretend}; $2"')
        (tmp_path / name).chmod(0o755)
    script = f'source "{ROOT}/scripts/_setup.sh"; PYTHON= PATH="{tmp_path}" find_python'
    result = subprocess.run([shutil.which("bash"), "-c", script], capture_output=True, text=True)
    assert result.stdout.strip() == chosen
