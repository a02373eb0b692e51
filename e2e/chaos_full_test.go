//go:build full

package e2e

func init() { defaultKills = 36 }
