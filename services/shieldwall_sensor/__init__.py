"""The sensor service: turns camera images and touch input into frames of contacts and shields."""

import os

# ONNX Runtime otherwise stores a device id and sends usage data to Microsoft, from its import on.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
