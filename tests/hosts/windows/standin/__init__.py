"""A stand-in for Windows: WinRM and SSH endpoints that run what they are sent in PowerShell on Linux.

It shows that the scripts and the protocols work. It can't show how Windows PowerShell 5.1, WMI, the
registry, profile locking, the firewall, the scheduler, cmd.exe or HTCondor's Windows binaries behave: all
that it says about those is synthetic. `__main__.py` starts it, `machine.py` describes its state, and
`client.py` is for tests. With `--container`, PowerShell runs beside real HTCondor daemons, and `node/` plays
the parts of Windows that their jobs need.
"""
