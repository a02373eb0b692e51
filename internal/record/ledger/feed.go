package ledger

import (
	"github.com/hookcanary/hookcanary/internal/platform/database"
	"github.com/hookcanary/hookcanary/internal/record/workdir"
)

// FeedItem is a point at which a row of the stable leg broke, recovered or lost a failing rule.
type FeedItem struct {
	Point
	// FirstName is the name that the project had at first.
	Project, FirstName, Label string
}

// ReadFeed returns the latest items of the projects that are not forgotten, newest first.
func ReadFeed(work workdir.Dir, limit int) (all []FeedItem, err error) {
	err = read(work, func(tx *database.Tx) {
		for scan := range tx.Query(`SELECT t.point, p.name, p.first_name, e.label FROM points t CROSS JOIN entries e ON e.id = t.entry CROSS JOIN projects p ON p.id = e.project
			WHERE t.news AND e.channel = 'stable' AND NOT p.forgotten AND e.state ->> 'guessed' IS NULL ORDER BY t.at DESC LIMIT ?`, limit).All() {
			var n FeedItem
			scan(database.JSON(&n.Point), &n.Project, &n.FirstName, &n.Label)
			all = append(all, n)
		}
	})
	return all, err
}
