package notifytest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/google/go-github/v62/github"
)

// Pull is a pull request.
type Pull struct {
	Number                  int
	Title, Body, Head, Base string
	Closed, FromFork        bool
}

// Pulls is the pull requests of the fake GitHub.
type Pulls struct {
	github *GitHub
	all    []Pull
}

// ServePulls adds the pull requests API. The repository starts with these.
func (g *GitHub) ServePulls(pulls ...Pull) *Pulls {
	p := &Pulls{github: g}
	for i, pull := range pulls {
		pull.Number = i + 1
		p.all = append(p.all, pull)
	}
	g.Mux.HandleFunc("GET /repos/"+Repo+"/pulls", p.list)
	g.Mux.HandleFunc("POST /repos/"+Repo+"/pulls", p.write)
	g.Mux.HandleFunc("PATCH /repos/"+Repo+"/pulls/{number}", p.write)
	return p
}

// All lists the open and the closed pull requests, oldest first.
func (p *Pulls) All() []Pull {
	p.github.mu.Lock()
	defer p.github.mu.Unlock()
	return slices.Clone(p.all)
}

// Close closes a pull request, as a merge does.
func (p *Pulls) Close(number int) {
	p.github.mu.Lock()
	defer p.github.mu.Unlock()
	p.all[number-1].Closed = true
}

func (p Pull) wire() *github.PullRequest {
	from := Repo
	if p.FromFork {
		from = "stranger/guard"
	}
	return &github.PullRequest{
		Number: &p.Number, Title: &p.Title, Body: &p.Body, HTMLURL: github.String(fmt.Sprintf("https://github.example/%s/pull/%d", Repo, p.Number)),
		Head: &github.PullRequestBranch{Ref: &p.Head, Repo: &github.Repository{FullName: &from}},
		Base: &github.PullRequestBranch{Ref: &p.Base, Repo: &github.Repository{FullName: github.String(Repo)}},
	}
}

// list serves the open pull requests, by page number.
func (p *Pulls) list(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	size, _ := strconv.Atoi(query.Get("per_page"))
	number, _ := strconv.Atoi(query.Get("page"))
	size, number = min(cmp.Or(size, 30), 100), cmp.Or(number, 1)
	open := slices.DeleteFunc(slices.Clone(p.all), func(pull Pull) bool { return pull.Closed })
	if len(open) > number*size {
		query.Set("page", strconv.Itoa(number+1))
		w.Header().Set("Link", fmt.Sprintf(`<%s%s?%s>; rel="next"`, p.github.URL, r.URL.Path, query.Encode()))
	}
	page := []*github.PullRequest{}
	for _, pull := range open[min(len(open), (number-1)*size):min(len(open), number*size)] {
		page = append(page, pull.wire())
	}
	_ = json.NewEncoder(w).Encode(page)
}

func (p *Pulls) write(w http.ResponseWriter, r *http.Request) {
	var request struct{ Title, Body, Head, Base, State string }
	err := json.NewDecoder(r.Body).Decode(&request)
	creating := r.Method == http.MethodPost
	duplicate := slices.ContainsFunc(p.all, func(pull Pull) bool { return !pull.Closed && !pull.FromFork && pull.Head == request.Head })
	if err != nil || creating && (duplicate || request.Title == "" || request.Head == "" || request.Base == "") || utf8.RuneCountInString(request.Body) > 65_536 {
		http.Error(w, `{"message":"Validation Failed"}`, http.StatusUnprocessableEntity)
		return
	}
	number, _ := strconv.Atoi(r.PathValue("number"))
	if creating {
		number = len(p.all) + 1
		p.all = append(p.all, Pull{Number: number, Head: request.Head})
		w.WriteHeader(http.StatusCreated)
	}
	if number < 1 || number > len(p.all) {
		http.Error(w, `{"message":"Not Found"}`, http.StatusNotFound)
		return
	}
	pull := &p.all[number-1]
	pull.Closed = pull.Closed || request.State == "closed"
	pull.Title, pull.Body, pull.Base = cmp.Or(request.Title, pull.Title), cmp.Or(request.Body, pull.Body), cmp.Or(request.Base, pull.Base)
	_ = json.NewEncoder(w).Encode(pull.wire())
}
