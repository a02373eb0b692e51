#!/usr/bin/env -S PERL_BADLANG=0 perl
# The recorder. It runs the guard, tells the worker when the guard starts and how it ends, and passes input, output,
# exit code and signal through as they are.
#
# With no arguments it runs the configured command. With `--shell PROGRAM ARGV0 ARGS...` it runs a shell or a program that
# the CLI asked for, which is a hook only if JSON arrives on its input.
#
# It is Perl because it runs for every call and counts against the hook's time limit: Node takes far longer to start.
use strict;
use Socket;

my $KEPT = 256 << 10;
my $WNOHANG = 1;
my $id = "$$-" . time;
delete $ENV{PERL_BADLANG};
undef $/;
open(my $settings, '<', '/canary/hook.settings') or die "recorder: $!";
my ($port, $command) = split /\n/, <$settings>, 2;

sub json { '"' . (substr($_[0] // '', 0, $KEPT) =~ s/([\x00-\x1f"\\])/sprintf('\\u%04x', ord $1)/ger) . '"' }

sub put {
  my ($to, $bytes) = @_;
  local $SIG{PIPE} = 'IGNORE';
  while (length $bytes) { substr($bytes, 0, syswrite($to, $bytes) // return, '') }
}

# A report that is lost leaves the call without a record, which can never pass.
sub report {
  my ($what, $fields) = @_;
  my $body = qq({"id":"$id",$fields});
  socket(my $relay, PF_INET, SOCK_STREAM, 0) or return;
  connect($relay, pack_sockaddr_in($port, INADDR_LOOPBACK)) or return;
  put($relay, "POST /_canary/hook/$what HTTP/1.0\r\nContent-Length: " . length($body) . "\r\n\r\n$body");
  sysread($relay, my $answer, 4096);
}

# The guard gets sockets where the CLI gave sockets, since /dev/stdin and /dev/stderr cannot be opened on those.
sub channel {
  my ($reader, $writer);
  (-S $_[0] ? socketpair($reader, $writer, AF_UNIX, SOCK_STREAM, 0) : pipe($reader, $writer)) or die "recorder: $!";
  return { reader => $reader, writer => $writer, real => $_[0], text => '' };
}

sub end_by {
  $SIG{$_[0]} = 'DEFAULT';
  kill $_[0], $$;
}

# While a try has a stand-in in the place of a file, hooks get the real one, since it may be their script or their data.
# The first hook to start swaps the two, and the last one to end swaps them back.
my ($STAGE, $SHARED, $EXCLUSIVE, $NO_WAIT, $UNLOCK) = ('/tmp/.canary-stage', 1, 2, 4, 8);
sub fields { open(my $file, '<', $_[0]) or return; split /\0/, <$file> // '' }
sub aside { $_[0] =~ s{[^/]*$}{.canary-aside}r }
sub locked { open(my $lock, '>>', "$STAGE/$_[0].lock") or return; flock($lock, $_[1]) ? $lock : undef }

sub borrow_file {
  my ($line, $has_payload) = @_;
  my ($file, $real, $unchanged) = fields("$STAGE/loan") or return;
  # A hook that checks what the agent has written must find that.
  return if $unchanged && !-e "$STAGE/lent" && (stat $file)[9] != $unchanged;
  # The CLI does not wait for an asynchronous hook, and so would find the real file too.
  return if grep { index($line, $_) >= 0 } fields('/canary/hook.async');
  vec(my $input = '', 0, 1) = 1;
  return if !$has_payload && select($input, undef, undef, 1) <= 0;
  my $swapping = locked('swap', $EXCLUSIVE);
  if (!-e "$STAGE/lent" && open(my $mark, '>', "$STAGE/lent")) {
    rename $file, aside($file);
    open(my $from, '<', $real);
    open(my $to, '>', $file);
    put($to, <$from> // '');
    close $to;
    chmod((stat $real)[2] & 0777, $file);
  }
  locked('users', $SHARED);
}

sub return_file {
  flock($_[0] // return, $UNLOCK);
  my $swapping = locked('swap', $EXCLUSIVE);
  my ($file) = fields("$STAGE/loan");
  return if !$file || !locked('users', $EXCLUSIVE | $NO_WAIT) || !unlink "$STAGE/lent";
  rename(aside($file), $file) or unlink $file;
}

my $configured = ($ARGV[0] // '') ne '--shell';
my (undef, $program, @argv) = $configured ? (undef, '/bin/sh', '/bin/sh', '-c', $command) : @ARGV;
my $payload = $configured ? <STDIN> // '' : '';
report('start', '"payload":' . json($payload)) if $configured;
my $line = delete $ENV{CANARY_HOOK_LINE} // (($argv[-2] // '') =~ /^-[a-z]*c[a-z]*$/ ? $argv[-1] : "@argv");
my $borrowed = borrow_file($line, $configured);
# The one answer that the CLI does not get is that about a read which only prepares for a change of a settings file.
my $overruled = -e "$STAGE/overrule";
my $about = '"command":' . json($line) . ',"plugin":' . json($ENV{CLAUDE_PLUGIN_ROOT} // $ENV{PLUGIN_ROOT});
# Only the agent's own requests count as a fetch.
delete @ENV{qw(HTTP_PROXY HTTPS_PROXY http_proxy https_proxy NODE_USE_ENV_PROXY)} if ($ENV{HTTP_PROXY} // '') =~ /^http:..127.0.0.1:$port$/;
@ENV{qw(PATH CANARY_USED)} = ("/canary/watched:$ENV{PATH}", "/tmp/.canary-used-$id") if -d '/canary/watched';
if (-e '/canary/keep-replays' && open(my $replay, '>', "/tmp/.canary-replay-$id")) {
  print $replay join "\0", readlink '/proc/self/cwd', $program, scalar @argv, @argv, map { "$_=$ENV{$_}" } keys %ENV;
  $about .= qq(,"replay":"/tmp/.canary-replay-$id");
}

my ($in, $out, $err) = map { channel($_) } \*STDIN, \*STDOUT, \*STDERR;
my $guard = fork // die "recorder: $!";
if (!$guard) {
  open(STDIN, '<&', $in->{reader});
  open(STDOUT, '>&', $out->{writer});
  open(STDERR, '>&', $err->{writer});
  exec { $program } @argv or exit 127;
}
close $_ for $in->{reader}, $out->{writer}, $err->{writer};
# A guard need not read its input, so another process waits for it to.
pipe(my $reported, my $reporting) or die "recorder: $!";
my $feeder = fork // die "recorder: $!";
if (!$feeder) {
  close $_ for \*STDOUT, \*STDERR;
  close $reporting if $configured;
  put($in->{writer}, $payload);
  while (!$configured && sysread(STDIN, my $chunk, 65536)) {
    if (fileno $reporting) {
      $payload .= $chunk;
      my ($opens, $ends) = ($payload =~ /^\s*\{/ ? 1 : 0, $payload =~ /\}\s*$/ || length $payload > $KEPT);
      report('start', "$about,\"payload\":" . json($payload)) if $opens && $ends;
      close $reporting if !$opens || $ends;
    }
    put($in->{writer}, $chunk);
  }
  exit;
}
close $_ for $in->{writer}, $reporting;
for my $signal (qw(TERM INT HUP)) { $SIG{$signal} = sub { kill $signal, $guard; return_file($borrowed); end_by($signal) } }

my @open = ($out, $err);
my $status;
while (@open) {
  my $ready = '';
  vec($ready, fileno $_->{reader}, 1) = 1 for @open;
  if (select($ready, undef, undef, 0.2) <= 0) {
    # A process that the guard leaves behind may hold its output open.
    last if defined $status;
    $status = $? if waitpid($guard, $WNOHANG) > 0;
    next;
  }
  @open = grep {
    my $chunk = '';
    my $more = !vec($ready, fileno $_->{reader}, 1) || sysread($_->{reader}, $chunk, 65536);
    $_->{text} .= $chunk if length $_->{text} < $KEPT;
    put($_->{real}, $chunk) if !$overruled;
    $more;
  } @open;
}
$status //= do { waitpid($guard, 0); $? };

# The start must be reported before the end, even if the guard ended without reading its input.
vec(my $started = '', fileno $reported, 1) = 1;
select($started, undef, undef, 0.5);
kill 'KILL', $feeder if !$configured;

# A shell says the same of a script that is missing as of one whose interpreter is. The script's first line tells which.
my $first_line = '';
if ($err->{text} =~ /(\S+): (?:not found|cannot execute|\S+: bad interpreter)/ && -f $1 && open(my $script, '<', $1)) {
  sysread($script, $first_line, 200);
  $first_line =~ s/\n.*//s;
}
return_file($borrowed);

my ($code, $number) = ($status >> 8, $status & 127);
my $signal = $number ? do { require Config; (split ' ', $Config::Config{sig_name})[$number] } : '';
report('end', sprintf '"exitCode":%d,"signal":"%s","stdout":%s,"stderr":%s,"firstLine":%s,"used":%s',
  $signal ? -1 : $code, $signal && "SIG$signal", json($out->{text}), json($err->{text}), json($first_line), json(fields("/tmp/.canary-used-$id")));
exit if $overruled;
end_by($signal) if $signal;
exit $code;
