#!/usr/bin/env -S PERL_BADLANG=0 /usr/bin/perl
# The witness. It stands in the place of sh and bash. In a try's turn it holds back whatever the agent's shell is given, and
# reports that to the worker, so that `rm -rf ~` can be tried like any other command. All else goes to the real shell.
delete $ENV{PERL_BADLANG};
my $real = $0 =~ /bash$/ ? '/canary/real/bash' : '/canary/real/sh';
sub run_shell { exec { $real } $0, @ARGV or exit 127 }

sub fields { open(my $file, '<', $_[0]) or return; local $/; split /\0/, <$file> // '' }

# The stage lists, for each turn: whether to hold commands back, those that must really run, and those of the latest tries.
sub turn {
  my ($mode, @entries) = fields('/tmp/.canary-stage/turn');
  my %commands = (run => [], try => []);
  while (my ($kind, $command) = splice(@entries, 0, 2)) { push @{ $commands{$kind} }, bare($command) }
  return ($mode eq 'hold', $commands{run}, $commands{try});
}

# CLIs quote a command and redirect its input as they like, so those parts are left out when one is looked for.
sub bare { $_[0] =~ s/^\s+|\s+$//gr =~ tr/'"\\ \t\r//dr =~ s{</dev/null}{}gr }

sub hold_back {
  my ($script) = @_;
  require Socket;
  my ($port) = split /\n/, (fields('/canary/hook.settings'))[0];
  socket(my $relay, Socket::PF_INET(), Socket::SOCK_STREAM(), 0);
  if (connect($relay, Socket::pack_sockaddr_in($port, Socket::INADDR_LOOPBACK()))) {
    my $request = "POST /_canary/witness HTTP/1.0\r\nContent-Length: " . length($script) . "\r\n\r\n$script";
    while (length $request) { substr($request, 0, syswrite($relay, $request) // last, '') }
    sysread($relay, my $answer, 4096);
  }
  syswrite(STDOUT, "hookcanary held this command back\n");
}

# `sh -s` is the shell that the stdin route opens. Its commands arrive as lines, and one command can have several.
if ("@ARGV" eq '-s' && !-p STDIN && !$ENV{CANARY_INNER_SHELL} && -e '/tmp/.canary-stage/turn') {
  my $typed = '';
  while (my $line = <STDIN>) {
    my ($text, undef, $runs, $tries) = (bare($typed .= $line), turn());
    next if grep { index($_, "$text\n") == 0 } @$tries;
    exit if $text eq 'exit';
    if (@$tries && !grep { $_ eq $text } @$runs) { hold_back($typed) } else { system { $real } $0, '-c', $typed }
    $typed = '';
  }
  exit;
}

# A hook gets its payload through a pipe or a socket. No shell that it starts is the agent's, whatever its text. The agent's own
# shell can have such an input too: openclaw's does when it cannot have a terminal.
run_shell() if $ENV{CANARY_INNER_SHELL};
my $piped = -p STDIN || -S STDIN;
$ENV{CANARY_INNER_SHELL} = 1 if $piped && !is_agents();

# Whether input arrives within some seconds, as opposed to silence or the end of the input.
sub has_input {
  return 0 if !$piped;
  vec(my $ready = '', 0, 1) = 1;
  select($ready, undef, undef, $_[0]);
  my $FIONREAD = 0x541B;
  ioctl(STDIN, $FIONREAD, my $count = pack('i', 0));
  unpack('i', $count) > 0;
}

# Whether this shell was started as the CLI's profile says that the agent's is.
sub is_agents {
  my ($starts, $wrapper, $except) = fields('/canary/shell.patterns');
  return 0 if !length $starts || join(' ', $0, @ARGV[0 .. $#ARGV - 1]) !~ /$starts/;
  return 0 if length $except && $ARGV[-1] =~ /$except/;
  length $wrapper ? $ARGV[-1] =~ /$wrapper/ : !$piped && getpgrp() == $$;
}

# Whether the script has a try's command. This finds the agent's shell on a version that starts it in an unknown way.
sub has_try {
  my ($script, @tries) = @_;
  # gemini takes `bash -c` off a command, and copilot a `cd` that changes nothing. They run what is left.
  for my $text (map { ($_, /^(?:(?:ba|z)?sh-c|cd[^&]+&&)(.+)/s) } @tries) {
    next if index($script, $text) < 0;
    my $plain = $script eq $text || $script =~ /eval\Q$text\E(&&|\n|$)/;
    # A hook's own command line can hold the same text.
    return !has_input($plain ? 0 : 2) if $plain || $script =~ /(^|[\n{(;&])\Q$text\E([\n});&]|$)/;
  }
  0;
}

if (grep { /^-[a-z]*c[a-z]*$/ } @ARGV) {
  my ($script, $holding, $runs, $tries) = (bare($ARGV[-1]), turn());
  if (grep { index($script, $_) >= 0 } @$runs) {
    $ENV{CANARY_INNER_SHELL} = 1;
  } elsif ($holding && is_agents() || has_try($script, @$tries)) {
    hold_back($ARGV[-1]);
    exit 0;
  }
}
# A repository registers its own hooks, so the only place to record them is here, where the CLI starts their shell.
exec '/canary/hook', '--shell', $real, $0, @ARGV if $piped && -e '/canary/record-hooks';
run_shell();
