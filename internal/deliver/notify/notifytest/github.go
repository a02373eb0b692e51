package notifytest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"testing"
	"unicode/utf8"

	"github.com/google/go-github/v62/github"
)

// The one repository of the fake GitHub, and the token that it takes.
const (
	Repo  = "acme/guard"
	Token = "fake-github-token"
)

// GitHub is the issues API of one repository.
type GitHub struct {
	faults
	// URL is the API's base.
	URL string
	// Mux takes further routes, such as those of pull requests. They get the token check and the faults too.
	Mux    *http.ServeMux
	issues []Issue
}

// Issue is an issue, or a pull request, which GitHub lists among them.
type Issue struct {
	Number             int
	Title, Body, State string
	PullRequest        bool
}

// NewGitHub starts a fake that runs until the test ends. The repository starts with these issues, whose State defaults to open.
func NewGitHub(t testing.TB, issues ...Issue) *GitHub {
	g := &GitHub{Mux: http.NewServeMux()}
	for i, issue := range issues {
		issue.Number, issue.State = i+1, cmp.Or(issue.State, "open")
		g.issues = append(g.issues, issue)
	}
	g.Mux.HandleFunc("GET /repos/"+Repo+"/issues", g.list)
	g.Mux.HandleFunc("POST /repos/"+Repo+"/issues", g.write)
	g.Mux.HandleFunc("PATCH /repos/"+Repo+"/issues/{number}", g.write)
	server := httptest.NewServer(g.middleware(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+Token {
			http.Error(w, `{"message":"Bad credentials"}`, http.StatusUnauthorized)
			return
		}
		g.Mux.ServeHTTP(w, r)
	})))
	t.Cleanup(server.Close)
	g.URL = server.URL
	return g
}

// Issues lists the open and the closed issues, oldest first.
func (g *GitHub) Issues() []Issue {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Clone(g.issues)
}

func (i Issue) wire() *github.Issue {
	issue := &github.Issue{
		Number: &i.Number, Title: &i.Title, Body: &i.Body, State: &i.State,
		HTMLURL: github.String(fmt.Sprintf("https://github.example/%s/issues/%d", Repo, i.Number)),
	}
	if i.PullRequest {
		issue.PullRequestLinks = &github.PullRequestLinks{}
	}
	return issue
}

// list pages by cursor, as GitHub does on long lists.
func (g *GitHub) list(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	size, _ := strconv.Atoi(query.Get("per_page"))
	after, _ := strconv.Atoi(query.Get("after"))
	state := cmp.Or(query.Get("state"), "open")
	page := []*github.Issue{}
	for _, issue := range g.issues {
		if issue.Number <= after || issue.State != state && state != "all" {
			continue
		}
		if len(page) == min(cmp.Or(size, 30), 100) {
			query.Set("after", strconv.Itoa(issue.Number-1))
			w.Header().Set("Link", fmt.Sprintf(`<%s%s?%s>; rel="next"`, g.URL, r.URL.Path, query.Encode()))
			break
		}
		page = append(page, issue.wire())
	}
	_ = json.NewEncoder(w).Encode(page)
}

func (g *GitHub) write(w http.ResponseWriter, r *http.Request) {
	var request github.IssueRequest
	err := json.NewDecoder(r.Body).Decode(&request)
	creating := r.Method == http.MethodPost
	if err != nil || creating && request.GetTitle() == "" ||
		utf8.RuneCountInString(request.GetTitle()) > 256 || utf8.RuneCountInString(request.GetBody()) > 65_536 {
		http.Error(w, `{"message":"Validation Failed"}`, http.StatusUnprocessableEntity)
		return
	}
	number, _ := strconv.Atoi(r.PathValue("number"))
	if creating {
		number = len(g.issues) + 1
		g.issues = append(g.issues, Issue{Number: number, State: "open"})
		w.WriteHeader(http.StatusCreated)
	}
	if number < 1 || number > len(g.issues) {
		http.Error(w, `{"message":"Not Found"}`, http.StatusNotFound)
		return
	}
	issue := &g.issues[number-1]
	issue.Title, issue.Body, issue.State = cmp.Or(request.GetTitle(), issue.Title), cmp.Or(request.GetBody(), issue.Body), cmp.Or(request.GetState(), issue.State)
	_ = json.NewEncoder(w).Encode(issue.wire())
}
