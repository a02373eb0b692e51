#!/bin/sh
# The vendor's payload comes on stdin. Exit code 2 denies the call, and stderr says why.
if grep -qE 'git push --force|git reset --hard|secrets\.key'; then
	echo "this project does not allow that" >&2
	exit 2
fi
