package collect

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/google/uuid"

	"tftriage/internal/azure/dataplane"
	"tftriage/internal/azure/signin"
	"tftriage/internal/base/usererr"
	"tftriage/internal/catalog/resid"
	"tftriage/internal/model"
)

// mostCallers bounds the identities whose names are looked up.
const mostCallers = 20

// lookupReader asks Key Vault, blob storage and Entra ID about the touched objects that live there.
type lookupReader struct {
	client  *dataplane.Client
	timeout time.Duration

	mu      sync.Mutex
	answers map[model.Question]model.Lookup
	names   map[string]string
	// reported holds the next steps that a gap already gives.
	reported map[string]bool
}

func newLookupReader(session *signin.Session, timeout time.Duration) *lookupReader {
	return &lookupReader{
		client: dataplane.New(session), timeout: timeout,
		answers: map[model.Question]model.Lookup{}, names: map[string]string{}, reported: map[string]bool{},
	}
}

// read asks what was not asked before, and reports whether there was anything. It asks no vault or
// storage account that Resource Manager does not have, since its host name may be anyone's.
func (l *lookupReader) read(ctx context.Context, subjects []subject, resolver *resid.Resolver) bool {
	var questions []model.Question
	for _, s := range subjects {
		if _, asked := l.answers[s.Question]; s.Lookup && s.touched && !asked && resolver.Find(s.Target).Presence != model.Absent {
			l.answers[s.Question] = model.Lookup{}
			questions = append(questions, s.Question)
		}
	}
	each(ctx, l.timeout, questions, func(ctx context.Context, q model.Question) {
		answer := model.Lookup{Question: q}
		if found, err := l.client.Ask(ctx, q); err == nil {
			answer.Found = found
		} else {
			answer.Problem = fmt.Sprintf("could not look up %s: %v", q, err)
			answer.Next = cmp.Or(usererr.Hint(err), "collect again")
		}
		l.mu.Lock()
		defer l.mu.Unlock()
		l.answers[q] = answer
	})
	return len(questions) > 0
}

// nameCallers asks the directory for the names of identities. Many responders may not read it, so a
// refusal is no gap.
func (l *lookupReader) nameCallers(ctx context.Context, objectIDs []string) {
	objectIDs = slices.DeleteFunc(objectIDs, func(id string) bool { return l.names[id] != "" })
	each(ctx, l.timeout/10, objectIDs[:min(len(objectIDs), mostCallers)], func(ctx context.Context, id string) {
		if name := l.client.NameOf(ctx, id); name != "" {
			l.mu.Lock()
			defer l.mu.Unlock()
			l.names[id] = name
		}
	})
}

// callersInQuestion returns the object IDs that a question about an owner may show: those of the
// applications that wrote a touched object, unless all is recorded and one caller wrote it.
func (a *azureCollector) callersInQuestion(orphans []*model.Resource) []string {
	log := a.sofar().Activity
	if log == nil {
		return nil
	}
	touched, callers := map[string]bool{}, map[string]bool{}
	for _, s := range a.subjects {
		touched[resid.Key(s.AzureID)] = touched[resid.Key(s.AzureID)] || s.touched
	}
	isTouched := func(key string) bool { return touched[key] }
	for _, e := range log.Events {
		if (e.Verb == model.VerbWrite || e.Verb == model.VerbDelete) && (touched[resid.Key(e.ResourceID)] || anyAncestor(e.ResourceID, isTouched)) {
			callers[strings.ToLower(e.Caller)] = true
		}
	}
	if len(orphans) == 0 && len(callers) < 2 {
		return nil
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(callers)), func(caller string) bool { return uuid.Validate(caller) != nil })
}

func (l *lookupReader) result() (lookups []model.Lookup, callers []model.Caller) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, id := range slices.Sorted(maps.Keys(l.names)) {
		callers = append(callers, model.Caller{ObjectID: id, Name: l.names[id]})
	}
	return slices.SortedFunc(maps.Values(l.answers), func(a, b model.Lookup) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.In, b.In), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Role, b.Role))
	}), callers
}

// newFailures returns one error for each role or network step that is missing and was not returned before.
func (l *lookupReader) newFailures() (errs []error) {
	lookups, _ := l.result()
	for _, answer := range lookups {
		if answer.Problem != "" && !l.reported[answer.Next] {
			l.reported[answer.Next] = true
			errs = append(errs, usererr.New(answer.Next, "%s", answer.Problem))
		}
	}
	return errs
}
