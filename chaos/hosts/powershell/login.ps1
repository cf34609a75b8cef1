# The name of the account that the harness is logged in as.
param($Given)
"$env:USERNAME"
