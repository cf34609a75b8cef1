# One that is gone already is no error.
param($Given)
Unregister-Steps $Given.name
