"""The sensor's libraries report to nobody."""

import os
import subprocess
import sys

# ONNX Runtime reads the variable when it is imported, so the import is stopped at that moment.
PROGRAM = """
import os, sys
def on_event(event, arguments):
    if event == "import" and arguments[0] == "onnxruntime":
        print(os.environ.get("ORT_DISABLE_TELEMETRY"), flush=True)
        os._exit(0)
sys.addaudithook(on_event)
import shieldwall_sensor._vision.detection.network
"""


def test_telemetry_is_switched_off_before_onnx_runtime_is_imported():
    env = {name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"}
    assert subprocess.check_output([sys.executable, "-c", PROGRAM], env=env, text=True) == "1\n"
