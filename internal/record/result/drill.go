package result

import "fmt"

// Drill identifies the drill that a run carried out.
type Drill struct {
	Name string `json:"name"`
	File string `json:"file"`
	// Revision is a hash of the drill and of the files that it copies in.
	Revision string `json:"revision"`
	// Seed is the first repeat's. Each further one takes the next number.
	Seed int64 `json:"seed"`
	// Replay is the command that runs the drill again, but for its --seed.
	Replay string `json:"replay"`
}

// Variation is a seed, and the values of the ports and options that follow from it.
type Variation struct {
	Seed    int64             `json:"seed"`
	Ports   map[string]string `json:"ports,omitempty"`
	Options map[string]string `json:"options,omitempty"`
}

// NotReached is the reason of a drill's step that follows one that did not pass.
const NotReached = "an earlier step did not pass"

// ReplayOf is the command that runs one case's variation again.
func (d Drill) ReplayOf(v Variation) string { return fmt.Sprintf("%s --seed %d", d.Replay, v.Seed) }
