package standin

import (
	"cmp"
	_ "embed"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
)

var (
	//go:embed protocols.txt
	protocolTable string
	//go:embed stateless.txt
	statelessTable string
	//go:embed holdsdata.txt
	holdsDataTable string
)

// serviceTable joins the rows that are written in Go with the three text tables. It is keyed by the type in lower case.
var serviceTable = sync.OnceValue(func() map[string]Service {
	table := map[string]Service{}
	for _, s := range slices.Concat(networkServices(), edgeServices(), coreServices(), computeServices(), webServices(),
		databaseServices(), messagingServices(), platformServices(), extraServices()) {
		table[strings.ToLower(s.Type)] = s
	}
	edit := func(text string, change func(s *Service)) {
		for _, kind := range typesIn(text) {
			s := table[strings.ToLower(kind)]
			s.Type = cmp.Or(s.Type, kind)
			change(&s)
			table[strings.ToLower(kind)] = s
		}
	}
	for _, section := range strings.Split(protocolTable, "\n= ")[1:] {
		heading, types, _ := strings.Cut(section, "\n")
		edit(types, parseProtocol(heading).fillIn)
	}
	edit(statelessTable, func(s *Service) { s.Stateless = true })
	edit(holdsDataTable, func(s *Service) { s.HoldsData = true })
	return table
})

// typesIn reads lines of a namespace and some of its types.
func typesIn(text string) (types []string) {
	for line := range strings.Lines(text) {
		if words := strings.Fields(line); len(words) > 0 && words[0] != "#" {
			for _, name := range words[1:] {
				types = append(types, words[0]+"/"+name)
			}
		}
	}
	return types
}

// protocol is a heading of protocols.txt.
type protocol struct {
	mode                   string
	create, update, remove int
	creating, updating     string
}

func parseProtocol(heading string) (p protocol) {
	if _, err := fmt.Sscan(heading, &p.mode, &p.create, &p.update, &p.remove, &p.creating, &p.updating); err != nil {
		panic("lab: " + err.Error() + " in the heading " + heading)
	}
	return p
}

// fillIn gives the protocol to a type, unless its row has one: a schema says what a service may
// answer, and a row says what it does answer.
func (p protocol) fillIn(s *Service) {
	s.Stateless = s.Stateless || p.creating == "-"
	if s.DeleteStatus == 0 && s.Async && p.remove != http.StatusAccepted {
		s.DeleteStatus = p.remove
	}
	if s.Async || s.CreateStatus != 0 {
		return
	}
	s.Async, s.CreateStatus, s.UpdateStatus, s.DeleteStatus = p.mode == "async", p.create, p.update, cmp.Or(s.DeleteStatus, p.remove)
	switch {
	case s.States != nil:
	case s.Stateless:
		// Nothing in such an object could show that its create failed.
		s.FailedCreateVanishes = s.Async
	default:
		s.States = []StateField{provisioning(p.creating, p.updating)}
	}
}

func (l *Lab) service(id armID) Service {
	if s, known := l.services[strings.ToLower(id.kind)]; known {
		return s
	}
	return Service{Type: id.kind, Async: strings.EqualFold(id.namespace, "Microsoft.Network")}
}
