// Package record is the folder for what a run leaves behind: the result types, the oracle that derives a verdict from
// facts, the ledger, the jobs' stamps, the progress log, the manifest, and the layout of the work dir.
//
// It may import only platform.
package record
