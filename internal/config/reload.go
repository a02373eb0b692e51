package config

import "github.com/hookcanary/hookcanary/internal/platform/usage"

// Reload reads the config as its files stand now, for a process that outlives edits to them. The work dir stays.
// A file that had settings and is now missing or empty is an error: the defaults would replace the user's guard with
// the reference guard, and the run would look green.
func (c *Config) Reload() (*Config, error) {
	before := c.Latest()
	now, err := Load(c.Flags)
	switch {
	case err != nil:
		return nil, err
	case len(before.Source.Keys()) == 0 || len(now.Source.Keys()) > 0:
	case now.Source.Name == "":
		return nil, usage.Errorf("%s has been deleted; put it back, or restart to run without it", before.Source.Name)
	default:
		return nil, usage.Errorf("%s has been emptied; put its settings back, or restart to run with the defaults", before.Source.Name)
	}
	now.Work, now.reloaded = c.Work, c.reloaded
	if c.reloaded != nil {
		c.reloaded.Store(now)
	}
	return now, nil
}

// Latest is the result of the last Reload that succeeded, or c itself if there has been none. It reads no file.
func (c *Config) Latest() *Config {
	if c.reloaded != nil && c.reloaded.Load() != nil {
		return c.reloaded.Load()
	}
	return c
}
