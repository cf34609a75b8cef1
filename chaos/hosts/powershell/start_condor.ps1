# Starts the service unless it runs.
param($Given)
Set-CondorService 'Running' 20
