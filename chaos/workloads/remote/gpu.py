#!/usr/bin/env python3
"""job.py, with the GPUs that CUDA would use in its record."""

import os
import sys

import job

if __name__ == "__main__":
    names = os.environ.get("CUDA_VISIBLE_DEVICES", "").replace(",", " ").split()
    sys.exit(job.main(gpus=[name for name in names if name != "10000"]))  # HTCondor's word for none
