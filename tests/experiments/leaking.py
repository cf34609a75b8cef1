"""The soak, with a cron job that makes each startd keep one more ad every time that it runs.

The ads are for a slot that doesn't exist. Merging them into a real one would slow the startd to a crawl.
"""

import runpy
from dataclasses import replace

from chaos import Experiment, PoolChange
from chaos.model.shipped import shipped

LEAK = r"""
STARTD_CRON_JOBLIST = LEAK
STARTD_CRON_LEAK_PERIOD = 600
STARTD_CRON_LEAK_EXECUTABLE = /usr/bin/python3
LEAKED_AD = SlotID = 99\nLoad = {%s1}\n- ad%d
STARTD_CRON_LEAK_ARGS = "-c 'import time; print(""$(LEAKED_AD)"" % (2000 * ""1,"", time.time()))'"
"""

case = runpy.run_path(str(shipped("experiments") / "soak/steady.py"))["experiment"].cases["stream"]
experiment = Experiment(
    cases={"stream": replace(case, pool=case.pool | PoolChange(config={"execute": LEAK}))}
)
