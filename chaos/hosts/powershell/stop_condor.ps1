# Stops the service, which shuts the daemons down.
param($Given)
Set-CondorService 'Stopped' $Given.seconds
