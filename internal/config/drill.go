package config

// ScheduledDrill is a drill that `serve` runs, as the job drill-<its key>.
type ScheduledDrill struct {
	// File is the drill's file.
	File string `json:"file"`
	// At is its time, written like the other jobs'.
	At string `json:"at"`
	// Repeat makes each run a soak of this many cases, from a random seed.
	Repeat int `json:"repeat,omitempty"`
}
