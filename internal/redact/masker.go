package redact

import (
	"cmp"
	"os"
	"slices"
	"strings"
	"sync"

	"tftriage/internal/catalog/cause"
	"tftriage/internal/model"
)

// A Masker removes the secrets of one case from text. It is safe for concurrent use.
type Masker struct {
	c   *model.Case
	env []string
	// randoms gives the IDs of the random values that are part of a public name.
	randoms func() map[string]bool
}

// For returns a Masker for the secrets of c, which may be nil, and of the process's environment.
func For(c *model.Case) *Masker {
	return &Masker{c: c, env: os.Environ(), randoms: sync.OnceValue(func() map[string]bool { return publicRandoms(c) })}
}

// WithEnv returns a Masker that also knows the secrets among the KEY=value entries.
func (m *Masker) WithEnv(env []string) *Masker {
	return &Masker{c: m.c, env: slices.Concat(m.env, env), randoms: m.randoms}
}

// Text masks text that others wrote, such as a provider's error: known secrets
// in any encoding, and whatever has the shape of one. Addresses and IDs stay.
// Each call reads the whole case; Result masks many texts in one reading.
func (m *Masker) Text(text string) string { return Result(m, text) }

// A passage is a text and the rule that it stands under.
type passage struct {
	rule rule
	text string
}

// A batch masks many passages in one reading of the case. A case has far more
// values than a result has text, so the text is indexed and the values stream past it.
type batch struct {
	passages map[passage]string
	known    *dictionary
}

func newBatch() *batch { return &batch{passages: map[passage]string{}, known: newDictionary()} }

func (b *batch) add(r rule, text string) { b.passages[passage{r, text}] = text }

// gather is a walker's text function that adds the texts of a case.
func (b *batch) gather(r rule, text string) string {
	if r.isText() {
		b.add(r, text)
	}
	return text
}

func (b *batch) masked(r rule, text string) string { return b.passages[passage{r, text}] }

// run masks every passage, knowing m's case and the result that holds the passages.
func (b *batch) run(m *Masker, result any) {
	size := 0
	for p := range b.passages {
		size += len(p.text)
	}
	if size == 0 {
		return
	}
	grams := newGramSet(size)
	for p := range b.passages {
		if depth := depthFor(p.rule, p.text); depth > 0 {
			plainView(p.text).each(depth, func(v view) { grams.add(v.text) })
		} else {
			b.known.buffer = fold(b.known.buffer[:0], p.text)
			grams.add(b.known.buffer)
		}
	}
	b.learn(m, grams, result)

	// Where one of our sentences quotes an error, the quotation is replaced with the masked error.
	var cited []string
	for p := range b.passages {
		if p.rule != quoted {
			continue
		}
		if b.passages[p] = b.mask(p); b.passages[p] != p.text && (len(p.text) >= wholeWord || !madeOf(p.text, isLetter, " ")) {
			cited = append(cited, p.text)
		}
	}
	citations := b.citations(cited)
	for p := range b.passages {
		switch p.rule {
		case prose:
			b.passages[p] = b.mask(passage{prose, citations.Replace(p.text)})
		case command, label:
			b.passages[p] = b.mask(p)
		}
	}
}

// learn finds the standing of each value that the passages may hold. It reads Azure's answers and the result beside the rest of the case.
func (b *batch) learn(m *Masker, grams gramSet, result any) {
	type sighting struct {
		value    string
		standing standing
	}
	var later []sighting
	first := census{masker: m, matters: grams.mayHold, record: b.known.record, seen: map[reading]bool{}}
	second := census{masker: m, matters: grams.mayHold, record: func(value string, s standing) { later = append(later, sighting{value, s}) }, seen: map[reading]bool{}}
	rest := *cmp.Or(m.c, &model.Case{})
	answers := rest.Reality
	rest.Reality = nil
	var group sync.WaitGroup
	group.Go(func() {
		second.read(answers)
		second.read(result)
		second.environment(m.env)
	})
	first.read(&rest)
	group.Wait()
	for _, seen := range later {
		b.known.record(seen.value, seen.standing)
	}
	for _, text := range slices.Concat(first.scriptErrors, second.scriptErrors) {
		b.add(quoted, text)
	}
}

func (b *batch) citations(texts []string) *strings.Replacer {
	slices.SortFunc(texts, func(x, y string) int { return len(y) - len(x) })
	pairs := make([]string, 0, 2*len(texts))
	for _, text := range texts {
		pairs = append(pairs, text, b.masked(quoted, text))
	}
	return strings.NewReplacer(pairs...)
}

func (b *batch) mask(p passage) string {
	text := p.text
	if p.rule == quoted {
		text = cause.HideScriptOutput(text)
	}
	var secret, kept []span
	suspect := p.rule == quoted || mayHoldCredential(text)
	if b.known.secrets > 0 || suspect {
		secret, kept = b.known.find(p.rule, text)
	}
	if suspect {
		if secret = append(secret, credentials(text)...); p.rule != command {
			secret = slices.Concat(secret, namedSecrets(text), urlSecrets(text))
		}
	}
	if p.rule == quoted {
		secret = append(secret, guesses(text)...)
	}
	if len(secret) > 0 {
		secret = outside(secret, slices.Concat(kept, matches(patterns().ids, text),
			occurrences(text, Hidden, len(Hidden)), occurrences(text, cause.ScriptNote, len(cause.ScriptNote))))
	}
	return hide(text, slices.Concat(secret, occurrences(text, hashPrefix, len(hashPrefix)+hashLetters)))
}

// withoutCredentials returns an identifier whole, but for a credential that was
// given with it, such as the signature in the URL of a state.
func withoutCredentials(id string) string {
	if !mayHoldCredential(id) || isAzureID(id) {
		return id
	}
	return hide(id, outside(slices.Concat(credentials(id), namedSecrets(id)), occurrences(id, Hidden, len(Hidden))))
}

// mayHoldCredential is a quick test that lets most of tftriage's own sentences skip the slow patterns.
func mayHoldCredential(text string) bool {
	return strings.Contains(text, "=") || strings.Contains(text, "://") || strings.Contains(text, "eyJ")
}

// occurrences returns a span of the given length at each occurrence of prefix.
func occurrences(text, prefix string, length int) []span {
	var found []span
	for from := 0; ; {
		i := strings.Index(text[from:], prefix)
		if i < 0 || from+i+length > len(text) {
			return found
		}
		found = append(found, span{from + i, from + i + length})
		from += i + length
	}
}
