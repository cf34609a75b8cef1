# Stops the service and starts it again.
param($Given)
Set-CondorService 'Stopped' $Given.seconds
Set-CondorService 'Running' 20
