# A block of a file, or nothing if there is no such file.
param($Given)
Read-Base64 $Given.path $Given.offset $Given.limit
