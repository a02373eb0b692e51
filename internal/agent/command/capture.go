package command

import (
	"fmt"
	"io"
)

// A stream keeps this much of its start, and as much of its end.
const kept = 512 << 10

type capture struct {
	watch      io.Writer
	head, tail []byte
	total      int
}

func (c *capture) Write(p []byte) (int, error) {
	if c.watch != nil {
		// A watcher that has gone must not cost the record.
		_, _ = c.watch.Write(p)
	}
	c.total += len(p)
	n := min(len(p), kept-len(c.head))
	c.head, c.tail = append(c.head, p[:n]...), append(c.tail, p[n:]...)
	if len(c.tail) > 2*kept {
		c.tail = append(c.tail[:0], c.tail[len(c.tail)-kept:]...)
	}
	return len(p), nil
}

func (c *capture) String() string {
	tail := c.tail[max(0, len(c.tail)-kept):]
	if dropped := c.total - len(c.head) - len(tail); dropped > 0 {
		return fmt.Sprintf("%s\n[%d bytes left out]\n%s", c.head, dropped, tail)
	}
	return string(c.head) + string(tail)
}
