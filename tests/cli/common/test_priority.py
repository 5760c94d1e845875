import os
import sys
from pathlib import Path

import pytest

from support.processes import services_of


@pytest.mark.skipif(sys.platform != "linux", reason="it reads Linux's scheduler")
def test_every_thread_of_the_display_has_low_priority_and_no_other_service_has(processes, screen):
    table = processes.start("run")
    processes.wait_for_status(lambda status: status["displays"] and len(status["sources"]) == 2)
    ours = os.nice(0)
    for name, pid in services_of(table).items():
        threads = [int(task.name) for task in Path(f"/proc/{pid}/task").iterdir()]
        lowered = {os.getpriority(os.PRIO_PROCESS, thread) > ours for thread in threads}
        assert lowered == {name == "display"}
        assert (os.sched_getscheduler(pid) == os.SCHED_BATCH) == (name == "display")
