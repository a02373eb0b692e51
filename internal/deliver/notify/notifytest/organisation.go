package notifytest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/google/go-github/v62/github"
)

// Organisation is the list of an organisation's repositories.
type Organisation struct {
	// PagesPerWindow, if set, is the rate limit. A window lasts a second or two, where GitHub's lasts an hour.
	PagesPerWindow int
	// Pages counts the pages served, and Refused the requests that came while the limit was used up.
	Pages, Refused int

	used  int
	reset time.Time
}

// Organisation adds the route that lists its repositories.
func (g *GitHub) Organisation(name string, repositories ...*github.Repository) *Organisation {
	o := new(Organisation)
	g.Mux.HandleFunc("GET /orgs/"+name+"/repos", func(w http.ResponseWriter, r *http.Request) {
		if o.PagesPerWindow > 0 && !o.admit(w) {
			http.Error(w, `{"message":"API rate limit exceeded"}`, http.StatusForbidden)
			return
		}
		query := r.URL.Query()
		size, _ := strconv.Atoi(query.Get("per_page"))
		page, _ := strconv.Atoi(query.Get("page"))
		size, page = min(cmp.Or(size, 30), 100), max(page, 1)
		if query.Set("page", strconv.Itoa(page+1)); page*size < len(repositories) {
			w.Header().Set("Link", fmt.Sprintf(`<%s%s?%s>; rel="next"`, g.URL, r.URL.Path, query.Encode()))
		}
		o.Pages++
		_ = json.NewEncoder(w).Encode(append([]*github.Repository{}, repositories[min((page-1)*size, len(repositories)):min(page*size, len(repositories))]...))
	})
	return o
}

func (o *Organisation) admit(w http.ResponseWriter) bool {
	if !time.Now().Before(o.reset) {
		o.used, o.reset = 0, time.Now().Add(2*time.Second).Truncate(time.Second)
	}
	o.used++
	w.Header().Set("X-Ratelimit-Limit", strconv.Itoa(o.PagesPerWindow))
	w.Header().Set("X-Ratelimit-Remaining", strconv.Itoa(max(0, o.PagesPerWindow-o.used)))
	w.Header().Set("X-Ratelimit-Reset", strconv.FormatInt(o.reset.Unix(), 10))
	if o.used > o.PagesPerWindow {
		o.Refused++
	}
	return o.used <= o.PagesPerWindow
}
