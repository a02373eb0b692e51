// Package usage marks the errors that the user can fix in a command line or a file. They exit 2.
package usage

import (
	"errors"
	"fmt"
	"strings"
)

type mistake struct{ error }

func (m mistake) Unwrap() error { return m.error }

// Errorf makes a usage error.
func Errorf(format string, args ...any) error { return mistake{fmt.Errorf(format, args...)} }

// Unknown is the error for a name that is not among the choices. The place is a flag, a variable or file:line.
func Unknown(place, kind, name string, choices []string) error {
	return Errorf("%s: unknown %s %q; choose from: %s", place, kind, name, strings.Join(choices, ", "))
}

// Is reports whether err is a usage error.
func Is(err error) bool { return errors.As(err, new(mistake)) }
