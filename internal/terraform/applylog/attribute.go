package applylog

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"tftriage/internal/catalog/cause"
	"tftriage/internal/model"
)

// maxCandidates bounds the search for an error's operation. Terraform runs ten at a time unless told otherwise.
const maxCandidates = 256

// attribute finds the operation of each error that names no address. Terraform 0.14 never names one, and later releases do not
// for a failed destroy. If the log does not decide, the error is kept as an error of the whole run, and the operations stay in
// flight.
func attribute(reports []*report, ops []*operation) []*report {
	var unowned []*report
	for _, r := range reports {
		if r.op != nil {
			r.op.explained = true
		} else if r.needsOperation() && len(unowned) < maxCandidates {
			unowned = append(unowned, r)
		}
	}
	var open []*operation
	for _, o := range ops {
		if o.Outcome != model.Completed && !o.explained && len(open) < maxCandidates {
			open = append(open, o)
		}
	}
	for _, r := range unowned {
		if o := r.bestMatch(open); o != nil {
			r.assign(o)
		}
	}
	for _, r := range unowned {
		if r.op == nil && r.address == "" {
			r.pairByNumber(unowned, open)
		}
		if r.op == nil && r.address == "" {
			reports = append(reports, r.eliminate(unowned, open)...)
		}
	}
	return withoutCopies(reports)
}

// needsOperation reports whether the error may be an operation's.
func (r *report) needsOperation() bool {
	if r.cause == model.CauseInvalidConfig && (r.checksConfig() || r.address == "" && cause.HasTitle(r.words)) {
		return false
	}
	if r.address != "" || r.block != "" {
		return !r.address.IsData()
	}
	return (!r.sourced || r.cut) && !r.isRunLevel()
}

func (r *report) assign(o *operation) {
	r.op, r.address = o, o.Address
	o.Outcome, o.explained = model.Failed, true
	if o.End.IsZero() {
		o.End = r.at
	}
}

// fits reports whether the error could be this operation's: its address, block and verb do not rule that out.
func (r *report) fits(o *operation) bool {
	switch {
	case r.address != "":
		return openKey(r.address) == openKey(o.Address)
	case r.block != "":
		return string(model.Address(o.Address.Local()).Block()) == r.block
	case o.Action == model.Delete:
		return !r.startsWith("creating", "aresourcewith", "failedtocreate")
	}
	return !r.startsWith("deleting", "failedtodelete", "purging") && !strings.Contains(r.own, "#delete")
}

// bestMatch returns the one operation that the error's text points to most clearly.
func (r *report) bestMatch(open []*operation) *operation {
	var best *operation
	most := 0
	for _, o := range open {
		if !r.fits(o) {
			continue
		}
		if score := r.score(o); score > most {
			best, most = o, score
		} else if score == most {
			best = nil
		}
	}
	return best
}

// score weighs what ties the error to an operation. The provider's own words count
// for most: Azure's message also names what is in the way, which may be failing too.
func (r *report) score(o *operation) int {
	score := 0
	if r.address != "" {
		score++
	}
	if id := cause.Fold(o.ID); id != "" {
		if name := path.Base(strings.ReplaceAll(id, "|", "/")); strings.Contains(r.own, `"`+name+`"`) {
			score += 100
			for segment := range strings.SplitSeq(id, "/") {
				if strings.Contains(r.own, `"`+segment+`"`) {
					score += 10
				}
			}
		}
		switch {
		case holdsID(r.own, id):
			score += 1000
		case holdsID(r.folded, id):
			score += 50
		}
	}
	if key := cause.Fold(keyOf(o.Address)); key != "" && r.block != "" {
		if strings.Contains(r.own, `"`+key+`"`) || strings.Contains(r.own, "/"+key+`"`) {
			score += 20
		} else if strings.Contains(r.own, "-"+key+`"`) {
			score += 5
		}
	}
	if score > 0 && r.speaksOf(o.Address.Type()) {
		score += 2
	}
	return score
}

// keyOf returns what tells an instance from the others of its block: its own key, or its module's key or name.
func keyOf(a model.Address) string {
	for _, part := range []string{a.Local(), a.Module()} {
		if rest, ok := strings.CutSuffix(part, `"]`); ok {
			return rest[strings.LastIndex(rest, `["`)+2:]
		}
	}
	return a.Module()[strings.LastIndexByte(a.Module(), '.')+1:]
}

// holdsID reports whether text holds the ID, and not only a child's or a longer name's.
func holdsID(text, id string) bool {
	for _, end := range []string{`"`, "'", "?", ",", ")", ":"} {
		if strings.Contains(text, id+end) {
			return true
		}
	}
	return false
}

// pairByNumber assigns the errors of a block with a count by the numbers that end the objects' names, such as vm-1 for vm[0].
// There must be one error for each open instance. The names may count from 0 or from 1.
func (r *report) pairByNumber(unowned []*report, open []*operation) {
	if r.block == "" {
		return
	}
	byNumber, count := map[int]*report{}, 0
	for _, other := range unowned {
		if other.op == nil && other.block == r.block {
			_, name, _ := strings.Cut(other.own, `"`)
			name, _, _ = strings.Cut(name, `"`)
			byNumber[lastNumber(name)] = other
			count++
		}
	}
	left := slices.DeleteFunc(slices.Clone(open), func(o *operation) bool { return o.explained || !r.fits(o) })
	index := func(o *operation) int { return lastNumber(strings.TrimSuffix(string(o.Address), "]")) }
	if len(left) != count || len(byNumber) != count || slices.ContainsFunc(left, func(o *operation) bool {
		return index(o) < 0 || !strings.HasSuffix(string(o.Address), "]") || o.Address.Module() != left[0].Address.Module()
	}) {
		return
	}
	for first := range 2 {
		if !slices.ContainsFunc(left, func(o *operation) bool { return byNumber[index(o)+first] == nil }) {
			for _, o := range left {
				byNumber[index(o)+first].assign(o)
			}
			return
		}
	}
}

// lastNumber returns the number that s ends in, or -1.
func lastNumber(s string) int {
	n, err := strconv.Atoi(s[len(strings.TrimRight(s, "0123456789")):])
	if err != nil {
		return -1
	}
	return n
}

// eliminate assigns errors to the remaining operations if the order does not matter: there are as many errors as operations,
// and all have one cause. An identical error that was printed once for each operation is cloned, and eliminate returns the
// clones.
func (r *report) eliminate(unowned []*report, open []*operation) []*report {
	left := slices.DeleteFunc(slices.Clone(open), func(o *operation) bool { return o.explained || !r.fits(o) })
	if len(left) > 1 && r.block == "" {
		if named := slices.DeleteFunc(slices.Clone(left), func(o *operation) bool { return !r.speaksOf(o.Address.Type()) }); len(named) > 0 {
			left = named
		}
	}
	var peers []*report
	for _, other := range unowned {
		if other.op == nil && other.block == r.block && other.cause == r.cause && len(left) > 0 && other.fits(left[0]) {
			peers = append(peers, other)
		}
	}
	var copies []*report
	for _, peer := range slices.Clone(peers) {
		for n := 1; n < peer.copies && len(peers) < len(left) && !peer.namesOne(); n++ {
			d, twin := *peer.diagnostic, *peer
			twin.diagnostic = &d
			peers, copies = append(peers, &twin), append(copies, &twin)
		}
	}
	if len(peers) < len(left) {
		return nil
	}
	for i, o := range left {
		peers[i].assign(o)
		peers[i].guessed = len(left) > 1
	}
	return copies
}

// namesOne reports whether the error names its object. A second copy is then an echo, and not another operation's error.
func (r *report) namesOne() bool { return strings.Contains(r.own, `"`) }

// withoutCopies drops the copies that differed only in what followed them, or in being cut.
func withoutCopies(reports []*report) []*report {
	const lookBack = 64
	var kept []*report
	for _, r := range reports {
		isCopy := slices.ContainsFunc(kept[max(0, len(kept)-lookBack):], func(first *report) bool {
			if r.op != nil && r.op != first.op || r.address != "" && r.address != first.address {
				return false
			}
			return strings.HasPrefix(first.folded, r.folded) || strings.HasPrefix(r.folded, first.folded)
		})
		if !isCopy {
			kept = append(kept, r)
		}
	}
	return kept
}
