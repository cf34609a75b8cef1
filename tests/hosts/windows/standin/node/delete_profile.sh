#!/bin/sh
# Plays the Windows starter's one attempt to delete a profile. The real starter runs it, unless it is killed.
grep -ix 'LoadProfile = true' >/dev/null || exit 0
account=$(id -un)
# .NET locks each file that it opens, which stands for Windows refusing to delete an open file.
# The wait is for the job's own children, whom the starter has only just killed.
for file in "/standin/C/Users/$account"/*; do
    flock --wait 5 "$file" true || exit 0
done
rm -rf "/standin/C/Users/$account" "/standin/registered/$account" "/standin/loaded/$account"
