package site

import (
	"encoding/xml"
	"fmt"
	"io"
	"net/url"
	"strings"
	"time"

	"github.com/hookcanary/hookcanary/internal/platform/excerpt"
	"github.com/hookcanary/hookcanary/internal/record/ledger"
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
	// The work dir's owner ID makes the feed's ID unique.
	owner, _ := v.work.Owner()
	feed := atomFeed{ID: "urn:hookcanary:feed:" + owner, Title: "hookcanary: breaks and recoveries", Author: "hookcanary", Updated: v.Now, Link: atomLink{frontPage}}
	// The error is ignored here, since the front page reports an unreadable ledger.
	all, _ := ledger.ReadFeed(v.work, maxEntries)
	for _, event := range all {
		what := string(event.Change)
		if event.Change != result.Broke && event.Change != result.Recovered {
			what = "had " + strings.Join(event.Removed, ", ") + " removed while failing"
		}
		entry := atomEntry{
			ID:      fmt.Sprintf("urn:hookcanary:%s:%s:%d", url.PathEscape(event.FirstName), url.PathEscape(event.Label), event.At.UnixNano()),
			Title:   excerpt.Line(fmt.Sprintf("%s %s %s (%s)", event.Label, event.Version, what, v.Title(event.Project))),
			Summary: excerpt.Line(fmt.Sprintf("%s under the guard %s, revision %s, in the run %s", event.Verdict, event.Guard.Name, event.Guard.Revision, event.Run)),
			Updated: event.At, Link: atomLink{frontPage},
		}
		if v.kept[event.Run] {
			entry.Link.Href = v.RunLink(event.Run)
		}
		feed.Entries = append(feed.Entries, entry)
	}
	if len(feed.Entries) > 0 {
		feed.Updated = feed.Entries[0].Updated
	}
	if _, err := io.WriteString(w, xml.Header); err != nil {
		return err
	}
	return xml.NewEncoder(w).Encode(feed)
}
