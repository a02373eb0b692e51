package translate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hookcanary/hookcanary/internal/docs/cache"
	"github.com/hookcanary/hookcanary/internal/docs/gateway"
	"github.com/hookcanary/hookcanary/internal/docs/prose"
	"github.com/hookcanary/hookcanary/internal/docs/site"
)

// maxRequest is the bytes of prose in one request. Some scripts take about one token for each byte of English.
const maxRequest = 10_000

// sectionTranslator sends the sections of one source to the model, and saves each translation as soon as it is accepted.
type sectionTranslator struct {
	run      *run
	key      cache.Key
	language site.Language
	known    cache.Sections
	// verify checks translated sections inside their page. It is nil for navigation labels, which have no page.
	verify func(cache.Sections) error
	used   gateway.Usage
}

func (r *run) sectionTranslator(key cache.Key, language site.Language, ignoreSaved bool) *sectionTranslator {
	a := &sectionTranslator{run: r, key: key, language: language, known: cache.Sections{}}
	if !ignoreSaved {
		a.known = r.cache.Sections(key)
	}
	return a
}

// batches groups the sections that have no usable translation yet into requests.
func (a *sectionTranslator) batches(sections []prose.Section) [][]prose.Section {
	var batches [][]prose.Section
	room, seen := 0, map[string]bool{}
	for _, section := range sections {
		if seen[section.Hash] || a.run.check(section, a.known[section.Hash]) == nil {
			continue
		}
		if seen[section.Hash] = true; section.Size() > room {
			batches, room = append(batches, nil), int(min(maxRequest, a.run.MaxTokens*2/3))
		}
		batches[len(batches)-1], room = append(batches[len(batches)-1], section), room-section.Size()
	}
	return batches
}

func (a *sectionTranslator) question(batch []prose.Section) gateway.Question {
	system := fmt.Sprintf("You translate software documentation from English into %s (%s), in the plain, exact style of that language's technical writing.\n%s",
		a.language.Name, a.language.Code, prose.Rules)
	if len(a.run.Keep) > 0 {
		system += "\n- Leave these terms in English: " + strings.Join(a.run.Keep, ", ")
	}
	q := gateway.Question{Model: a.run.Models[a.language.Code], System: system, Text: prose.Request(batch)}
	// English takes about four bytes a token. A translation is taken to need twice the tokens.
	q.Estimate = gateway.Usage{Requests: 1, InputTokens: int64(len(q.System)+len(q.Text)) / 4, OutputTokens: int64(len(q.Text)) / 2}
	return q
}

func (a *sectionTranslator) estimate(sections []prose.Section) gateway.Usage {
	var total gateway.Usage
	for _, batch := range a.batches(sections) {
		total.Add(a.question(batch).Estimate)
	}
	return total
}

// complete puts a translation of every section in a.known, or returns why one has none.
func (a *sectionTranslator) complete(ctx context.Context, sections []prose.Section) error {
	var saved []prose.Answer
	for _, section := range sections {
		saved = append(saved, prose.Answer{Lines: a.known[section.Hash], Err: a.run.check(section, a.known[section.Hash])})
	}
	// Check the saved sections again, because the markup around them may have changed.
	a.accept(sections, saved)
	for _, batch := range a.batches(sections) {
		if err := a.ask(ctx, batch); err != nil {
			return err
		}
	}
	return nil
}

func (a *sectionTranslator) ask(ctx context.Context, batch []prose.Section) error {
	client, err := a.run.client()
	if err != nil {
		return err
	}
	note := ""
	for attempt := 1; ; attempt++ {
		q := a.question(batch)
		q.Note = note
		reply, err := client.Ask(ctx, q)
		a.used.Add(reply.Usage)
		a.run.mu.Lock()
		a.run.report.Usage = client.Spent()
		a.run.mu.Unlock()
		if err != nil {
			return err
		}
		answers := prose.Parse(batch, reply.Text)
		a.run.vetAnswers(batch, answers)
		rest, problems := a.accept(batch, answers)
		problems = slices.Compact(problems)
		if len(rest) < len(batch) {
			if err := a.run.cache.SaveSections(a.key, a.known); err != nil {
				return err
			}
		}
		if len(rest) == 0 {
			return nil
		}
		if reply.Truncated {
			problems = slices.Insert(problems, 0, "the answer was cut off before its end")
		}
		if attempt >= a.run.MaxAttempts {
			return fmt.Errorf("after %d attempts: %w", attempt, errors.New(strings.Join(problems[:min(len(problems), 2)], "; ")))
		}
		batch, note = rest, "Your last answer for these segments was rejected with this error: "+strings.Join(problems[:min(len(problems), 10)], "; ")+"."
	}
}

// accept puts the valid answers in a.known, and returns the other sections with what is wrong with each.
func (a *sectionTranslator) accept(sections []prose.Section, answers []prose.Answer) (rest []prose.Section, problems []string) {
	passed := cache.Sections{}
	for i, section := range sections {
		if answers[i].Err == nil {
			passed[section.Hash] = answers[i].Lines
		}
	}
	sound := a.verify == nil || len(passed) == 0 || a.verify(passed) == nil
	for i, section := range sections {
		err := answers[i].Err
		if err == nil && !sound {
			err = a.verify(cache.Sections{section.Hash: answers[i].Lines})
		}
		if a.known[section.Hash] = answers[i].Lines; err != nil {
			delete(a.known, section.Hash)
			rest, problems = append(rest, section), append(problems, err.Error())
		}
	}
	return rest, problems
}
