# A file or a folder. A junction goes, and what it points to stays.
param($Given)
Remove-Tree $Given.path
