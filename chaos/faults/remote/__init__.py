"""Programs that faults copy to a node and run there, in Python 3.6 or newer."""
