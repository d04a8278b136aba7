// Package wording holds every sentence and shell line of a diagnosis. It decides nothing.
//
// A sentence is a template. A word in braces, such as {object}, stands for one of the
// finding's values; placeholders lists them.
package wording

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"tftriage/internal/base/text"
	"tftriage/internal/model"
	"tftriage/internal/triage/facts"
	"tftriage/internal/triage/rules"
)

var placeholder = regexp.MustCompile(`\{[a-z_]+\}`)

// fill completes a template with the values of the first finding. {objects} names the objects of them all.
// It reads the template once, so a value that looks like a placeholder stays text.
func fill(template string, found ...rules.Finding) string {
	if len(found) == 0 || !strings.Contains(template, "{") {
		return template
	}
	return placeholder.ReplaceAllStringFunc(template, func(name string) string {
		switch objects := rules.Findings(found).Objects(); name {
		case "{clue}":
			return say(found[0].Object, found[0].Detail)
		case "{objects}":
			return labels(objects)
		case "{object}":
			return firstOf(objects)
		}
		return placeholders[name](cmp.Or(found[0].Object, &facts.Object{}), found[0].Detail)
	})
}

var placeholders = map[string]func(*facts.Object, facts.Detail) string{
	"{id}":     func(o *facts.Object, _ facts.Detail) string { return idOf(o) },
	"{action}": func(o *facts.Object, _ facts.Detail) string { return verb(o.Action) },
	"{fresh}":  func(o *facts.Object, _ facts.Detail) string { return verb(o.FreshAction()) },

	"{at}":      func(_ *facts.Object, d facts.Detail) string { return text.Instant(d.At) },
	"{who}":     func(_ *facts.Object, d facts.Detail) string { return d.Who },
	"{names}":   func(_ *facts.Object, d facts.Detail) string { return cmp.Or(strings.Join(few(d.Names), ", "), "none") },
	"{count}":   func(_ *facts.Object, d facts.Detail) string { return strconv.Itoa(d.Count) },
	"{changes}": func(_ *facts.Object, d facts.Detail) string { return text.Count(d.Count, "change") },
	"{text}":    func(_ *facts.Object, d facts.Detail) string { return strings.TrimSuffix(d.Text, ".") },
	"{setting}": func(_ *facts.Object, d facts.Detail) string { return d.Setting },
	"{want}":    func(_ *facts.Object, d facts.Detail) string { return d.Want },
	"{got}":     func(_ *facts.Object, d facts.Detail) string { return d.Got },
	"{source}":  func(_ *facts.Object, d facts.Detail) string { return sourceNames[d.Source] },
	"{against}": func(_ *facts.Object, d facts.Detail) string { return sourceNames[d.Against] },
	"{other}":   func(_ *facts.Object, d facts.Detail) string { return d.Other.Label() },
	"{gap}":     func(_ *facts.Object, d facts.Detail) string { return strings.TrimSuffix(d.Gap.Words(), ".") },
	"{error}":   func(_ *facts.Object, d facts.Detail) string { return errorName(d.Failure) },
	"{lock}":    func(_ *facts.Object, d facts.Detail) string { return lockName(d.Lock) },
	"{holder}":  func(_ *facts.Object, d facts.Detail) string { return cmp.Or(d.Lock.Who, "an unknown machine") },
	"{signal}":  func(_ *facts.Object, d facts.Detail) string { return signalName(d.Signal) },
	"{reading}": func(_ *facts.Object, d facts.Detail) string {
		return strings.TrimSuffix(cmp.Or(d.Signal.Detail, "no detail"), ".")
	},

	"{writer}":     func(_ *facts.Object, d facts.Detail) string { return cmp.Or(d.Write.Caller, "someone") },
	"{written_at}": func(_ *facts.Object, d facts.Detail) string { return text.Instant(d.Write.Start) },
	"{write}":      func(_ *facts.Object, d facts.Detail) string { return string(d.Write.Verb) },
	"{statement}": func(_ *facts.Object, d facts.Detail) string {
		return fmt.Sprintf("statement by %s at %s: %s", d.Statement.By, text.Instant(d.Statement.At), d.Statement.Reason)
	},
}

var sourceNames = map[model.Source]string{
	model.SourceState: "the state", model.SourceLock: "the state's lock", model.SourcePlan: "the approved plan",
	model.SourceLog: "the apply log", model.SourceContext: "the run's context", model.SourceReality: "what Azure holds",
	model.SourceActivity: "the whole Activity Log", model.SourceConfig: "the configuration",
	facts.SourceCheckout: "this checkout", facts.SourceStateAtStart: "the state at the start",
}

// say returns the sentence for a clue about an object, which may be nil.
func say(o *facts.Object, d facts.Detail) string {
	return fill(clues[d.Clue], rules.Finding{Object: o, Detail: d})
}

// why returns a finding's sentence, without the object's address.
func why(found ...rules.Finding) string {
	return fill(cmp.Or(ruleWords[found[0].Rule.ID].why, "{clue}"), found...)
}

// whys returns each different sentence of the findings once, after the objects that share it.
func whys(found rules.Findings) []string {
	lines := []string{}
	sharing := map[string]rules.Findings{}
	for _, f := range found {
		line := why(f)
		if sharing[line] == nil {
			lines = append(lines, line)
		}
		sharing[line] = append(sharing[line], f)
	}
	for i, line := range lines {
		if objects := sharing[line].Objects(); len(objects) > 0 {
			lines[i] = labels(objects) + ": " + line
		}
	}
	return lines
}

// mostNamed bounds how many items one sentence names. The lists of the JSON are never cut.
const mostNamed = 5

func few(items []string) []string {
	if len(items) <= mostNamed+1 {
		return items
	}
	return append(items[:mostNamed:mostNamed], fmt.Sprintf("and %d more", len(items)-mostNamed))
}

func labels(objects []*facts.Object) string {
	names := make([]string, len(objects))
	for i, o := range objects {
		names[i] = o.Label()
	}
	return strings.Join(few(names), ", ")
}

// firstOf names objects in a way that takes a singular verb.
func firstOf(objects []*facts.Object) string {
	switch len(objects) {
	case 0:
		return "the run"
	case 1:
		return objects[0].Label()
	}
	return fmt.Sprintf("%s (and %d more)", objects[0].Label(), len(objects)-1)
}

func idOf(o *facts.Object) string {
	return cmp.Or(o.Target.AzureID, o.ImportID(), o.StateID(), "ID not known")
}

func verb(a model.Action) string {
	if a.Replaces() {
		return "replace"
	}
	return string(a)
}

// errorName gives a failure's cause and Azure's code, such as "conflict (AnotherOperationInProgress)".
func errorName(f *model.Failure) string {
	name := strings.ReplaceAll(string(f.Cause), "_", " ")
	if f.AzureCode != "" {
		name += " (" + f.AzureCode + ")"
	}
	return name
}

func lockName(lock *model.Lock) string {
	if lock.ID == "" {
		return "a lease with no lock record"
	}
	operation, since := strings.ToLower(strings.TrimPrefix(lock.Operation, "OperationType")), ""
	if !lock.Created.IsZero() {
		since = ", since " + text.Instant(lock.Created)
	}
	return fmt.Sprintf("lock %s (%s by %s%s)", lock.ID, cmp.Or(operation, "taken"), cmp.Or(lock.Who, "someone"), since)
}

func signalName(signal *model.Signal) string {
	kind := strings.ReplaceAll(string(signal.Kind), "_", " ")
	if signal.Kind == model.SignalHTTP || signal.Kind == model.SignalTCP {
		kind = strings.ToUpper(kind) + " probe"
	}
	return strings.TrimSpace(kind + " " + cmp.Or(signal.Target, string(signal.Address)))
}

// sentence ends a text with a full stop.
func sentence(s string) string {
	if s == "" || strings.HasSuffix(s, ".") {
		return s
	}
	return s + "."
}
