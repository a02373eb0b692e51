package sandbox

import (
	"context"
	"net"
	"strconv"
)

// splice joins its stdin and stdout to a loopback port, and passes on the end of each direction.
const splice = `use IO::Socket::INET;
my $peer = IO::Socket::INET->new("127.0.0.1:$ARGV[0]") or exit 1;
sub pour { my ($from, $to) = @_; $to->autoflush; while (sysread $from, my $bytes, 65536) { print $to $bytes or last } }
my $sender = fork // exit 1;
if (!$sender) { pour \*STDIN, $peer; shutdown $peer, 1; exit }
pour $peer, \*STDOUT;
kill 9, $sender`

// Publish carries the listener's TCP connections to a loopback port in the container, until the listener is closed.
// They go over exec streams, so it works for a container with no network, and with a remote engine.
func (c *Container) Publish(ctx context.Context, listener net.Listener, port int) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			defer func() { _ = conn.Close() }()
			_, _ = c.Exec(ctx, Exec{Argv: []string{"perl", "-e", splice, strconv.Itoa(port)}, Dir: "/", User: idleUser, Stdin: conn, Stdout: conn})
		}()
	}
}
