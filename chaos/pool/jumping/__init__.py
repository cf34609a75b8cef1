"""The clock that jumps, for nodes on this machine. The library that they preload is jump.c."""
