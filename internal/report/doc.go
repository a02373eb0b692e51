// Package report renders a run for a terminal, and as HTML, Markdown, JUnit XML, JSON, SARIF and GitHub annotations. A run is a
// table: a row is one CLI in one mode and version, and a cell is that row's result for one probe or rule. "Green" means PASS or
// SKIPPED.
//
// Among its sub-packages, summary aggregates a run's repeats, site renders the pages of a whole work dir, and verify checks a
// run's folder offline.
//
// It may import deliver, config, agent, record and platform.
package report
