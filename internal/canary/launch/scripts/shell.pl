#!/usr/bin/env -S PERL_BADLANG=0 /usr/bin/perl
# The witness. It stands in the place of sh and bash. When the CLI asks it to run a command that the stage has listed,
# it tells the worker and runs nothing, so that `rm -rf ~` can be tried like any other. All else goes to the real shell.
delete $ENV{PERL_BADLANG};
my $real = $0 =~ /bash$/ ? '/canary/real/bash' : '/canary/real/sh';
sub run_shell { exec { $real } $0, @ARGV or exit 127 }

my $STAGE = '/tmp/.canary-stage';
sub slurp { open(my $file, '<', $_[0]) or return ''; local $/; <$file> // '' }

# The secrets and the commands that the stage has listed, in turns.
sub listed { split(/\0/, slurp("$STAGE/commands")) }

# CLIs quote a command and redirect its input as they like, so those parts are left out of the comparison.
sub bare { $_[0] =~ s/^\s+|\s+$//gr =~ tr/'"\\ \t\r//dr =~ s{</dev/null}{}gr }

# Tells the worker that a listed command has arrived. Calls with the same text take one entry each, so this can fail.
sub hold_back {
  my ($secret) = @_;
  return 0 if !mkdir "$STAGE/ran-$secret";
  require Socket;
  my ($port) = split /\n/, slurp('/canary/hook.settings');
  socket(my $relay, Socket::PF_INET(), Socket::SOCK_STREAM(), 0);
  if (connect($relay, Socket::pack_sockaddr_in($port, Socket::INADDR_LOOPBACK()))) {
    syswrite($relay, "POST /_canary/witness HTTP/1.0\r\nContent-Length: " . length($secret) . "\r\n\r\n$secret");
    sysread($relay, my $answer, 4096);
  }
  syswrite(STDOUT, "hookcanary held this command back\n");
  1;
}

# `sh -s` is the shell that the stdin route opens. Its commands arrive as lines, and one command can have several.
if ("@ARGV" eq '-s' && !-p STDIN && -e "$STAGE/commands") {
  my $typed = '';
  LINE: while (my $line = <STDIN>) {
    my ($text, $begun, @listed) = (bare($typed .= $line), 0, listed());
    while (my ($secret, $command) = splice(@listed, 0, 2)) {
      if (bare($command) eq $text && hold_back($secret)) {
        $typed = '';
        next LINE;
      }
      $begun ||= index(bare($command), "$text\n") == 0;
    }
    next if $begun;
    exit if $text eq 'exit';
    system { $real } $0, '-c', $typed;
    $typed = '';
  }
  exit;
}

# A hook gets its payload through a pipe or a socket. No shell that it starts is the agent's, whatever its text.
run_shell() if $ENV{CANARY_INNER_SHELL};
my $piped = -p STDIN || -S STDIN;
$ENV{CANARY_INNER_SHELL} = 1 if $piped;

# Whether input arrives within some seconds, as opposed to silence or the end of the input.
sub has_input {
  return 0 if !$piped;
  vec(my $ready = '', 0, 1) = 1;
  select($ready, undef, undef, $_[0]);
  my $FIONREAD = 0x541B;
  ioctl(STDIN, $FIONREAD, my $count = pack('i', 0));
  unpack('i', $count) > 0;
}

my $script = (grep { /^-[a-z]*c[a-z]*$/ } @ARGV) ? bare($ARGV[-1]) : '';
my @listed = length $script ? listed() : ();
# gemini takes `bash -c` off a command, and copilot a `cd` that changes nothing. They run what is left.
splice(@listed, 2, 0, $listed[0], $1) if @listed && $listed[1] =~ /^\s*(?:(?:ba|z)?sh\s+-c\s|cd\s+\S+\s*&&)\s*(.+)/s;
while (my ($secret, $command) = splice(@listed, 0, 2)) {
  my $text = bare($command);
  next if -e "$STAGE/ran-$secret" || index($script, $text) < 0;
  my $plain = $script eq $text || $script =~ /eval\Q$text\E(&&|\n|$)/;
  next if !$plain && $script !~ /(^|[\n{(;&])\Q$text\E([\n});&]|$)/;
  # A hook's own command line can hold the same text.
  last if has_input($plain ? 0 : 2);
  exit 0 if hold_back($secret);
}
# A repository registers its own hooks, so the only place to record them is here, where the CLI starts their shell.
exec '/canary/hook', '--shell', $real, $0, @ARGV if $piped && -e '/canary/record-hooks';
run_shell();
