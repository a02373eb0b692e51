package config

// Operations holds the settings for running unattended.
type Operations struct{}
