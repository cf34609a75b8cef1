#!/usr/bin/env python3
"""job.py as a rank of an MPI program. Its input comes from the rank before it, in a ring.

It calls Open MPI's library directly, since bindings fit only the Python that they were built for. An error
in any call ends the program.
"""

import ctypes
import os
import sys

import job

INPUT = "input.data"
OUTPUT = "_condor_stdout"


class World:
    def __init__(self) -> None:
        self.mpi = ctypes.CDLL("libmpi.so.40", ctypes.RTLD_GLOBAL)
        self.all = ctypes.byref(ctypes.c_char.in_dll(self.mpi, "ompi_mpi_comm_world"))
        self.byte = ctypes.byref(ctypes.c_char.in_dll(self.mpi, "ompi_mpi_byte"))
        rank, size = ctypes.c_int(), ctypes.c_int()
        self.mpi.MPI_Init(None, None)
        self.mpi.MPI_Comm_rank(self.all, ctypes.byref(rank))
        self.mpi.MPI_Comm_size(self.all, ctypes.byref(size))
        self.rank, self.size = rank.value, size.value

    def pass_on(self, data: bytes) -> bytes:
        """Sends it to the next rank, and returns what the one before has sent."""
        after, before = (self.rank + 1) % self.size, (self.rank - 1) % self.size
        sent = b"%08d" % self.rank + data
        got = ctypes.create_string_buffer(len(sent))
        self.mpi.MPI_Sendrecv(
            sent, len(sent), self.byte, after, 0, got, len(sent), self.byte, before, 0, self.all, None
        )
        if got.raw[:8] != b"%08d" % before:
            sys.exit("a message came from the wrong rank")
        return got.raw[8:]


def main() -> int:
    world = World()
    if world.size != int(os.environ["_CONDOR_NPROCS"]):
        sys.exit("MPI has {} ranks, and the job {}".format(world.size, os.environ["_CONDOR_NPROCS"]))
    # mpirun gives every rank the arguments, the folder and the standard output of the first.
    sys.argv[2] = "rank" + os.environ["_CONDOR_PROCNO"]
    os.chdir(os.environ["_CONDOR_SCRATCH_DIR"])
    os.dup2(os.open(OUTPUT, os.O_WRONLY | os.O_APPEND), 1)

    with open(INPUT, "rb") as file:
        data = world.pass_on(file.read())
    with open(INPUT, "wb") as file:
        file.write(data)
    status = int(job.main())
    world.pass_on(b"done")
    world.mpi.MPI_Finalize()
    return status


if __name__ == "__main__":
    sys.exit(main())
