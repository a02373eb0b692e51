// Package report presents a run: for a terminal, and as HTML, Markdown, JUnit XML and JSON. Below it, summary folds a
// run's repeats together, and verify checks a run's folder offline.
//
// It may import deliver, config, agent, record and platform.
package report
