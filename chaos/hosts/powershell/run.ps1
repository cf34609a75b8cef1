# One program, with no shell.
param($Given)
Invoke-Program $Given.program $Given.line $Given.seconds
