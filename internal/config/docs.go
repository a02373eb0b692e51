package config

// Docs holds the settings of the two docs jobs.
type Docs struct{}
