# Usage: SIGNAL MARK PIDFILE SECONDS. Signals the processes that have MARK in their environment, the session of the
# one in PIDFILE, and all their descendants. Exits 0 once they have ended, 3 if they have not in time, 4 if there are none.
leader=$(cat "$3" 2>/dev/null)
mark=$2
members() {
  local marked
  marked=$(grep -lsazFx "$mark" /proc/[0-9]*/environ | cut -d/ -f3)
  ps -eo pid=,ppid=,sid=,stat= | perl -ane '
    BEGIN { $leader = shift; %in = map { $_ => 1 } splice @ARGV }
    next if $F[3] =~ /^Z/ && $F[3] !~ /l/;
    $parent{$F[0]} = $F[1];
    $in{$F[0]} = 1 if $F[0] eq $leader || $F[2] eq $leader;
    END { for my $pid (keys %parent) { my $up = $pid; $up = $parent{$up} while $up && !$in{$up}; print "$pid\n" if $up } }
  ' -- "$leader" $marked "$@"
}
pids=$(members)
[ -n "$pids" ] || exit 4
[ "$1" != 0 ] || exit 3
kill -s "$1" $pids 2>/dev/null
while pids=$(members $pids) && [ -n "$pids" ]; do
  [ "$SECONDS" -le "$4" ] || exit 3
  [ "$1" != KILL ] || kill -s KILL $pids 2>/dev/null
  sleep 0.05
done
