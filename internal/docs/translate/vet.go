package translate

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/hookcanary/hookcanary/internal/docs/prose"
)

// These errors go to the model and into reports, so they never quote the answer.
var (
	errCredential = errors.New("the answer holds the gateway's key or password")
	errEnglish    = errors.New("the answer is an English sentence, such as a refusal, and not a translation")
	errRepeated   = errors.New("different segments got the same answer, such as a refusal, and not their translations")
	errUnchanged  = errors.New("the text came back in English, untranslated (text that must stay English goes in docs.translate.keep)")
)

var (
	// englishWords are common in English prose or in refusals, and are rare or absent in the target languages.
	englishWords = strings.Fields("the and with that this these you your from which when have it's i'm " +
		"cannot can't won't unable sorry apologize help assist provide translate")
	sentenceEnd = regexp.MustCompile(`[.!?。！？।؟]$`)
)

// segment is one line of English and the model's answer for it.
type segment struct{ source, answer string }

func segmentsOf(section prose.Section, lines []string) []segment {
	var segments []segment
	for i, source := range section.Segments {
		segments = append(segments, segment{source.Text, lines[i]})
	}
	return segments
}

// check reports why lines cannot be used as the translation of a section: its markup is wrong, or vet rejects it.
func (r *run) check(section prose.Section, lines []string) error {
	if err := section.Check(lines); err != nil {
		return err
	}
	return r.vet(segmentsOf(section, lines))
}

// vetAnswers fails the well-formed answers of one reply that are not translations. It also looks at the reply as a
// whole, because a section that is only a title is too short to be judged alone.
func (r *run) vetAnswers(sections []prose.Section, answers []prose.Answer) {
	var all []segment
	for i, section := range sections {
		if len(answers[i].Lines) == len(section.Segments) {
			all = append(all, segmentsOf(section, answers[i].Lines)...)
		}
	}
	whole := r.vetTogether(all)
	for i, section := range sections {
		if answers[i].Err == nil {
			answers[i].Err = r.check(section, answers[i].Lines)
		}
		if answers[i].Err == nil {
			answers[i].Err = whole
		}
	}
}

// vet rejects answers that have the right markup and are still no translation.
func (r *run) vet(segments []segment) error {
	for _, s := range segments {
		// A page may itself show a sample key that happens to be the real one, such as a local gateway's default.
		if slices.ContainsFunc(r.credentials, func(value string) bool {
			return strings.Contains(s.answer, value) && !strings.Contains(strings.ToLower(s.source), strings.ToLower(value))
		}) {
			return errCredential
		}
		if addsEnglish(s) {
			return errEnglish
		}
	}
	return r.vetTogether(segments)
}

// vetTogether has the checks that compare segments with each other.
func (r *run) vetTogether(segments []segment) error {
	switch {
	case repeatsOneSentence(segments):
		return errRepeated
	case r.isUnchanged(segments):
		return errUnchanged
	}
	return nil
}

func wordsOf(text string) []string {
	return strings.FieldsFunc(strings.ReplaceAll(text, "’", "'"), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsMark(r) && r != '\'' })
}

// addsEnglish reports whether the answer has two or more of englishWords that the source lacks.
func addsEnglish(s segment) bool {
	source, answer := wordsOf(strings.ToLower(s.source)), wordsOf(strings.ToLower(s.answer))
	added := 0
	for _, word := range englishWords {
		if slices.Contains(answer, word) && !slices.Contains(source, word) {
			added++
		}
	}
	return added >= 2
}

// repeatsOneSentence reports whether most of the different sources got one and the same sentence. That finds a
// refusal in any language. Synonyms such as "Delete" and "Remove" may share an answer, which is not a sentence.
func repeatsOneSentence(segments []segment) bool {
	seen, uses, most := map[string]bool{}, map[string]int{}, 0
	for _, s := range segments {
		source := strings.ToLower(strings.Join(wordsOf(s.source), " "))
		if !seen[source] && sentenceEnd.MatchString(s.answer) {
			uses[s.answer]++
			most = max(most, uses[s.answer])
		}
		seen[source] = true
	}
	return most >= 2 && most == len(seen) || most >= 3 && most*2 > len(seen)
}

// isUnchanged reports whether four fifths of the text came back word for word, with a sentence among it. Names and
// headings, such as "Docker Compose", are often the same in every language, so they alone prove nothing.
func (r *run) isUnchanged(segments []segment) bool {
	total, unchanged, hasSentence := 0, 0, false
	for _, s := range segments {
		total += len(s.source)
		if !slices.EqualFunc(wordsOf(s.source), wordsOf(s.answer), strings.EqualFold) {
			continue
		}
		unchanged += len(s.source)
		text := s.source
		for _, term := range r.Keep {
			text = strings.ReplaceAll(text, term, "")
		}
		words := wordsOf(text)
		hasSentence = hasSentence || len(words) >= 2 &&
			(sentenceEnd.MatchString(text) || slices.ContainsFunc(words, func(word string) bool { return slices.Contains(englishWords, word) }))
	}
	return hasSentence && unchanged*5 >= total*4
}
