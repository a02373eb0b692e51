package config

// Canary holds the settings of the main job.
type Canary struct{}
