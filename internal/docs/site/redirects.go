package site

import (
	"regexp"
	"strings"

	"github.com/hookcanary/hookcanary/internal/docs/docsjson"
)

type redirects struct {
	exact    map[string]string
	patterns []*pattern
}

type pattern struct {
	source, destination string
	// prefix is the text before the first wildcard. The pattern is compiled only once a URL has that prefix.
	prefix string
	match  *regexp.Regexp
	names  []string
}

// wildcard includes the slash before it, so that /old/* matches /old too.
var wildcard = regexp.MustCompile(`/?(?::[A-Za-z_]\w*[*+?]?|\*)`)

func readRedirects(list *docsjson.Node) redirects {
	r := redirects{exact: map[string]string{}}
	for _, item := range list.Items() {
		source, destination := "/"+strings.Trim(item.Get("source").Text(), "/ "), item.Get("destination").Text()
		if n := strings.IndexAny(source, ":*"); n >= 0 {
			r.patterns = append(r.patterns, &pattern{source: source, destination: destination, prefix: strings.TrimSuffix(source[:n], "/")})
		} else if _, taken := r.exact[source]; !taken {
			r.exact[source] = destination
		}
	}
	return r
}

func (r redirects) follow(url string) (string, bool) {
	if destination, ok := r.exact[url]; ok {
		return destination, true
	}
	for _, p := range r.patterns {
		if !strings.HasPrefix(url, p.prefix) {
			continue
		}
		if p.match == nil {
			p.compile()
		}
		if captures := p.match.FindStringSubmatch(url); captures != nil {
			return p.fill(captures[1:]), true
		}
	}
	return "", false
}

func wildcardName(text string) string { return strings.Trim(text, "/:*+?") }

func (p *pattern) compile() {
	expression, last := "^", 0
	for _, at := range wildcard.FindAllStringIndex(p.source, -1) {
		text := p.source[at[0]:at[1]]
		slash := strings.Repeat("/", strings.Count(text, "/"))
		expression += regexp.QuoteMeta(p.source[last:at[0]])
		switch text[len(text)-1] {
		case '*':
			expression += "(?:" + slash + "(.*))?"
		case '+':
			expression += slash + "(.+)"
		case '?':
			expression += "(?:" + slash + "([^/]+))?"
		default:
			expression += slash + "([^/]+)"
		}
		last, p.names = at[1], append(p.names, wildcardName(text))
	}
	p.match = regexp.MustCompile(expression + regexp.QuoteMeta(p.source[last:]) + "$")
}

func (p *pattern) fill(captures []string) string {
	return wildcard.ReplaceAllStringFunc(p.destination, func(text string) string {
		for i, name := range p.names {
			if name == wildcardName(text) {
				return strings.Repeat("/", strings.Count(text, "/")) + captures[i]
			}
		}
		return text
	})
}
