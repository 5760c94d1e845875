"""The start of a worker process."""

import multiprocessing.connection
import os
import signal
import sys
import threading


def prepare_worker() -> None:
    """Lower this process's priority, and make it end with its parent and not on Ctrl-C."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform != "win32":
        os.nice(5)

    def follow_parent() -> None:
        if parent := multiprocessing.parent_process():
            multiprocessing.connection.wait([parent.sentinel])
            os._exit(0)

    threading.Thread(target=follow_parent, daemon=True).start()
