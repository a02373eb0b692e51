package terminal

import (
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/charmbracelet/x/vt"

	"github.com/hookcanary/hookcanary/sandbox"
)

// maxUnread limits the keys and replies that wait for a program to read them. A real terminal drops the rest too.
const maxUnread = 1024

// screen is an emulated terminal. A program's output is written to it. What is read from it is the program's input:
// the keys, and the replies to its questions about the terminal's attributes, cursor and colours.
type screen struct {
	input  chan []byte
	unread []byte

	mu       sync.Mutex
	emulator *vt.Emulator
}

func newScreen() *screen {
	s := &screen{input: make(chan []byte, maxUnread), emulator: vt.NewEmulator(sandbox.TerminalWidth, sandbox.TerminalHeight)}
	s.emulator.SetScrollbackSize(1)
	// The emulator blocks until its replies are read, so they are read here even if the program has ended.
	go func() {
		defer close(s.input)
		for {
			chunk := make([]byte, 1024)
			n, err := s.emulator.Read(chunk)
			if err != nil {
				return
			}
			select {
			case s.input <- chunk[:n]:
			default:
			}
		}
	}()
	return s
}

// Write draws a program's output. That comes from the sandbox, so a panic in the emulator must not end the worker.
func (s *screen) Write(p []byte) (n int, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the terminal emulator failed: %v", cause)
		}
	}()
	return s.emulator.Write(p)
}

func (s *screen) Read(p []byte) (int, error) {
	if len(s.unread) == 0 {
		var open bool
		if s.unread, open = <-s.input; !open {
			return 0, io.EOF
		}
	}
	n := copy(p, s.unread)
	s.unread = s.unread[n:]
	return n, nil
}

// text is what the screen shows, without colours or trailing blanks.
func (s *screen) text() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return strings.TrimRight(strings.ReplaceAll(s.emulator.String(), "\u00a0", " "), " \n")
}

var namedKeys = map[string]rune{
	"enter": vt.KeyEnter, "esc": vt.KeyEscape, "tab": vt.KeyTab, "up": vt.KeyUp, "down": vt.KeyDown, "left": vt.KeyLeft, "right": vt.KeyRight,
}

// press sends the key with this name. Any other text is typed.
func (s *screen) press(key string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if code, named := namedKeys[key]; named {
		s.emulator.SendKey(vt.KeyPressEvent{Code: code})
	} else {
		s.emulator.SendText(key)
	}
}

// paste sends a text as a whole, so that a line break in it does not submit it.
func (s *screen) paste(text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.emulator.Paste(text)
}

func (s *screen) close() { _ = s.emulator.Close() }
