package applylog

import (
	"slices"
	"strings"

	"tftriage/internal/model"
)

// pendingImport is an import that has begun and not completed.
type pendingImport struct {
	unit    *unit
	address model.Address
	id      string
}

// doneImport is an import that has completed.
type doneImport struct {
	address model.Address
	line    int
}

// beginImport remembers an import, since the error of one that fails names no address.
func (u *unit) beginImport(pr progress) {
	const mostPending = 64
	if pr.kind != importing {
		return
	}
	u.endImport(pr.Address)
	u.p.importing = u.p.importing[max(0, len(u.p.importing)-mostPending):]
	u.p.importing = append(u.p.importing, pendingImport{u, model.Address(strings.Clone(string(pr.Address))), strings.Clone(pr.id)})
}

func (u *unit) endImport(address model.Address) {
	u.p.importing = slices.DeleteFunc(u.p.importing, func(i pendingImport) bool { return i.unit == u && i.address == address })
}

// noteImport records an import that an apply completed.
func (u *unit) noteImport(l line, address model.Address) {
	a := u.current()
	if a == nil || u.expecting || a.isOver() {
		a = u.newAttempt()
	}
	a.saw(parseStamp(l.stamp))
	u.addImport(a, address, l)
}

// noteImportCommand records the end of `terraform import`, which is no attempt of its own.
func (u *unit) noteImportCommand(l line) {
	if n, a := len(u.p.importing), u.current(); n > 0 && a != nil && u.p.importing[n-1].unit == u {
		u.addImport(a, u.p.importing[n-1].address, l)
	}
}

func (u *unit) addImport(a *attempt, address model.Address, l line) {
	u.endImport(address)
	a.imported = append(a.imported, doneImport{model.Address(strings.Clone(string(address))), l.number})
	u.p.spend(importSize(address))
}

// blameImport ties an error to the pending import whose address or ID it quotes, unless the error may be an operation's.
func (u *unit) blameImport(d *diagnostic) {
	if len(u.p.importing) == 0 || len(u.open) > 0 || d.address != "" || d.block != "" {
		return
	}
	text := squeeze(d.text)
	for _, i := range u.p.importing {
		if i.unit == u && (strings.Contains(text, `"`+squeeze(string(i.address))+`"`) || i.id != "" && strings.Contains(text, `"`+squeeze(i.id)+`"`)) {
			d.address, d.importID, d.ofImport = i.address, i.id, true
		}
	}
}

// lastImports returns the imported addresses that have no later operation or failure.
func lastImports(attempts []settled) []model.Address {
	var imports []doneImport
	for _, s := range attempts {
		imports = append(imports, s.imported...)
	}
	if len(imports) == 0 {
		return nil
	}
	touched := map[model.Address]int{}
	for _, s := range attempts {
		for _, o := range s.ops {
			touched[o.Address] = max(touched[o.Address], o.Line)
		}
		for _, f := range s.failures {
			touched[f.Address] = max(touched[f.Address], f.Line)
		}
	}
	var last []model.Address
	for _, i := range imports {
		if i.line > touched[i.address] {
			last = append(last, i.address)
		}
	}
	return last
}
