package site

import (
	"encoding/xml"
	"fmt"
	"io"
	"net/url"
	"slices"
	"time"

	"github.com/hookcanary/hookcanary/internal/platform/excerpt"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

const maxEntries = 200

type atomFeed struct {
	XMLName xml.Name    `xml:"http://www.w3.org/2005/Atom feed"`
	ID      string      `xml:"id"`
	Title   string      `xml:"title"`
	Author  string      `xml:"author>name"`
	Updated time.Time   `xml:"updated"`
	Link    atomLink    `xml:"link"`
	Entries []atomEntry `xml:"entry"`
}

type atomEntry struct {
	ID      string    `xml:"id"`
	Title   string    `xml:"title"`
	Updated time.Time `xml:"updated"`
	Link    atomLink  `xml:"link"`
	Summary string    `xml:"summary"`
}

type atomLink struct {
	Href string `xml:"href,attr"`
}

// feed writes the stable leg's breaks and recoveries as Atom, newest first. Its links are relative to its own address.
func (v *view) feed(w io.Writer) error {
	feed := atomFeed{ID: "urn:hookcanary:feed:" + v.owner, Title: "hookcanary: breaks and recoveries", Author: "hookcanary", Updated: v.Now, Link: atomLink{frontPage}}
	for _, p := range v.Projects {
		for _, r := range p.Rows {
			for _, point := range r.History {
				if point.Change != result.Broke && point.Change != result.Recovered {
					continue
				}
				entry := atomEntry{
					ID:      fmt.Sprintf("urn:hookcanary:%s:%s:%d", url.PathEscape(p.Name), url.PathEscape(r.Label), point.At.UnixNano()),
					Title:   excerpt.Line(fmt.Sprintf("%s %s %s (%s)", r.Label, point.Version, point.Change, p.Name)),
					Summary: excerpt.Line(fmt.Sprintf("%s under the guard %s, revision %s, in the run %s", point.Verdict, point.Guard.Name, point.Guard.Revision, point.Run)),
					Updated: point.At, Link: atomLink{frontPage},
				}
				if slices.ContainsFunc(v.Runs, func(run brief) bool { return run.ID == point.Run }) {
					entry.Link.Href = v.RunLink(point.Run)
				}
				feed.Entries = append(feed.Entries, entry)
			}
		}
	}
	slices.SortStableFunc(feed.Entries, func(a, b atomEntry) int { return b.Updated.Compare(a.Updated) })
	if feed.Entries = feed.Entries[:min(len(feed.Entries), maxEntries)]; len(feed.Entries) > 0 {
		feed.Updated = feed.Entries[0].Updated
	}
	if _, err := io.WriteString(w, xml.Header); err != nil {
		return err
	}
	return xml.NewEncoder(w).Encode(feed)
}
