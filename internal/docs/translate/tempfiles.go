package translate

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
)

// tempName matches the temporary file of an atomic write: ".tmp-", the target's name, and a random number.
var tempName = regexp.MustCompile(`^\.tmp-(.+)(\.(?:mdx?|json))\d+$`)

// removeTempFiles removes the temporary files that a killed run left in the docs folder and beside the cache files.
// The caller holds the cache's lock, so none of them is being written.
func removeTempFiles(docs string, caches ...string) error {
	for _, file := range caches {
		entries, _ := os.ReadDir(filepath.Dir(file))
		for _, entry := range entries {
			if parts := tempName.FindStringSubmatch(entry.Name()); parts != nil && parts[1]+parts[2] == filepath.Base(file) {
				if err := os.Remove(filepath.Join(filepath.Dir(file), entry.Name())); err != nil {
					return err
				}
			}
		}
	}
	return filepath.WalkDir(docs, func(path string, entry fs.DirEntry, err error) error {
		switch {
		// A translation never writes into these, or into a folder that it cannot read.
		case err != nil || entry.IsDir() && (entry.Name() == ".git" || entry.Name() == "node_modules"):
			return fs.SkipDir
		case entry.Type().IsRegular() && tempName.MatchString(entry.Name()):
			return os.Remove(path)
		}
		return nil
	})
}
