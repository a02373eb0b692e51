# Usage: SECONDS COMMAND... Tries the command until it succeeds, and shows its last words if it never does.
limit=$1
shift
until said=$(timeout -k 1 $((limit > 30 ? limit / 3 : 10)) "$@" 2>&1 </dev/null); do
  if [ "$limit" = 0 ] || [ "$SECONDS" -gt "$limit" ]; then
    echo "${said:-it failed, and said nothing}"
    exit 1
  fi
  sleep 0.1
done
