package applylog

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"tftriage/internal/base/lazy"
	"tftriage/internal/model"
)

// diagnostic is one error, or a marker that stands for one.
type diagnostic struct {
	// text holds paragraphs, one to a line.
	text    string
	address model.Address
	// block is the type and name of the resource block, all that Terraform 0.14 gives.
	block      string
	sourced    bool // it points into the configuration
	framed     bool // it came in a box, or as JSON
	atArgument bool // it points to one argument, and not to a whole block
	ofProvider bool // it points to a provider's block
	cut        bool // its end is missing from the log
	joined     bool // its address was wrapped over several lines
	planned    bool // it ended a plan, so nothing was sent to Azure
	ofImport   bool // it ended the import of importID
	marker     marker
	importID   string
	// copies counts how often it was printed. Errors with no address can be identical.
	copies int
	key    uint64
	line   int
	at     time.Time
	op     *operation
}

// identity is the same for each copy of an error, however that was wrapped and whatever follows it.
func (d *diagnostic) identity() uint64 { return hash(squeeze(d.lead()), openKey(d.address), d.block) }

// lead returns the summary, with the first paragraph of the detail where the summary is only a title.
func (d *diagnostic) lead() string {
	summary, rest, ok := strings.Cut(d.text, "\n")
	if !ok || len(summary) > shortSummary {
		return summary
	}
	detail, _, _ := strings.Cut(rest, "\n")
	return d.text[:len(summary)+1+len(detail)]
}

// isTerraforms tells Terraform's errors from those of a job's other tools, which also start with "Error:".
func (d *diagnostic) isTerraforms() bool {
	return d.framed || d.sourced || d.ofImport || d.isProviders()
}

// isProviders reports whether the text has words that only a provider's errors have.
func (d *diagnostic) isProviders() bool {
	text := squeeze(d.text)
	for _, mark := range [...]string{
		"/subscriptions/", "(Subscription:", "ResourceGroup", "StatusCode=", "unexpectedstatus", `Code="`, "Client#", "rpcerror", "GRPCProvider",
		"ResourceId", "Whenapplyingchanges", "Providerproduced", "Providerreturned", "deadlineexceeded", "contextcanceled", "timeoutwhilewaiting",
	} {
		if strings.Contains(text, mark) {
			return true
		}
	}
	return false
}

var argumentSnippet = lazy.Regexp(`:\d+:[\w-]+=`)

// parseSource reads `with ADDRESS, on FILE line N, in resource "TYPE" "NAME":`.
func (d *diagnostic) parseSource(source string) {
	source = source[:min(len(source), maxSource)]
	if rest, ok := strings.CutPrefix(source, "with"); ok {
		rest = strings.TrimLeft(rest, " "+softBreak)
		for _, gap := range []string{" ", ""} {
			address, after, valid := cutAddress(strings.ReplaceAll(rest, softBreak, gap))
			if valid && strings.HasPrefix(after, ",") {
				d.address = canonical(model.Address(strings.Clone(address)))
				break
			}
		}
	}
	tight := squeeze(source)
	d.ofProvider = strings.HasPrefix(tight, "withprovider[") || strings.Contains(tight, `inprovider"`)
	d.atArgument = strings.Contains(tight, "=") && argumentSnippet().MatchString(tight)
	if _, labels, ok := strings.Cut(tight, `inresource"`); ok {
		if labels, _, ok = strings.Cut(labels, `":`); ok || strings.HasSuffix(labels, `"`) {
			d.block = strings.Replace(strings.TrimSuffix(labels, `"`), `""`, ".", 1)
		}
	}
}

// squeeze removes all that wrapping or quoting may have added or lost: white space and backslashes.
func squeeze(s string) string {
	kept := make([]byte, 0, len(s))
	for i := range len(s) {
		if s[i] > ' ' && s[i] != '\\' {
			kept = append(kept, s[i])
		}
	}
	return string(kept)
}

// note records a marker that stands for an error of the whole run.
func (u *unit) note(m marker, l line) {
	a := u.current()
	if a == nil || u.announced {
		a = u.newAttempt()
	}
	if slices.Contains(a.markers, m) {
		return
	}
	a.markers = append(a.markers, m)
	text := strings.TrimPrefix(strings.TrimPrefix(l.text[:min(len(l.text), 500)], "Error: "), "^C")
	d := &diagnostic{text: strings.Clone(text), marker: m, copies: 1, line: l.number, at: parseStamp(l.stamp)}
	a.errors = append(a.errors, d)
	u.p.spend(d.size())
}

// fail records an error, unless it is a copy of one that is recorded.
func (u *unit) fail(d *diagnostic) {
	u.blameImport(d)
	d.key, d.copies = d.identity(), 1
	if u.p.recap && u.p.printed[d.key] {
		return
	}
	const mostRemembered = 1 << 14
	if len(u.p.printed) == mostRemembered {
		clear(u.p.printed)
	}
	u.p.printed[d.key] = true

	a := u.current()
	if d.address != "" {
		d.op = u.find(progress{Slot: model.Slot{Address: d.address}}, d.joined)
	}
	if d.op != nil && u.planned && u.expecting {
		d.op = nil
	}
	switch {
	case d.op != nil:
		a = u.resume(d.op)
		d.address, d.op.Outcome, d.op.End = d.op.Address, model.Failed, cmp.Or(d.op.End, d.at)
		u.close(d.op)
	case a != nil && a.absorbs(d, u.expecting):
		return
	case a == nil || u.expecting || a.complete && len(u.open) == 0:
		planned := u.planned
		a = u.newAttempt()
		a.planned = planned
	}
	d.planned = a.planned
	a.addError(d)
	u.p.spend(d.size())
}
