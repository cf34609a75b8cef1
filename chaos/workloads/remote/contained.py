#!/usr/bin/env python3
"""job.py, if it is inside the harness's own container image."""

import os
import sys

import job

if __name__ == "__main__":
    sys.exit(job.main() if os.path.exists("/chaos-image") else "the job was started outside its container")
