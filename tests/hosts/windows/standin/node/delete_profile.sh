#!/bin/sh
# Plays the Windows starter's one call of DeleteProfile. The real starter runs it, unless it is killed.
# The hive and the key go, and so does each file that isn't open. One that is keeps its folder there.
grep -ix 'LoadProfile = true' >/dev/null || exit 0
account=$(id -un)
folder=$(cat "/standin/registered/$account") || exit 0
# .NET locks each file that it opens, which stands for Windows refusing to delete an open file.
# The wait is for the job's own children, whom the starter has only just killed.
for file in "/standin/C/Users/$folder"/*; do
    ! flock --wait 5 "$file" true || rm -rf "$file"
done
rmdir --ignore-fail-on-non-empty "/standin/C/Users/$folder"
rm -f "/standin/registered/$account" "/standin/loaded/$account"
