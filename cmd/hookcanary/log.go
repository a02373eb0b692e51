package main

import (
	"io"
	"log"
	"os"

	"github.com/hookcanary/hookcanary/internal/platform/secret"
)

// redactLog keeps secrets out of the process's log. The Temporal SDK writes there too, and quotes panics and errors.
func redactLog() { log.SetOutput(redactingWriter{os.Stderr}) }

// redactingWriter relies on getting one whole log entry in each Write.
type redactingWriter struct{ out io.Writer }

func (w redactingWriter) Write(entry []byte) (int, error) {
	_, err := io.WriteString(w.out, secret.Redact(string(entry)))
	return len(entry), err
}
