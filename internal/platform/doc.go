// Package platform is the folder for code that knows nothing of hooks or verdicts: files, YAML, archives, digests,
// secrets, git and npm.
//
// It imports no other folder of internal/.
package platform
