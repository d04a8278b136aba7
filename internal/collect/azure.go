package collect

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"tftriage/internal/azure/armread"
	"tftriage/internal/azure/signin"
	"tftriage/internal/base/text"
	"tftriage/internal/base/usererr"
	"tftriage/internal/casefile"
	"tftriage/internal/catalog/resid"
	"tftriage/internal/model"
	"tftriage/internal/triage/facts"
)

// azureCollector asks Azure about the objects that the run touched, and never sweeps a subscription.
type azureCollector struct {
	*round
	session *signin.Session
	client  *armread.Client
	// signInErr is why there is no client.
	signInErr error

	addresses []model.Address
	subjects  []subject
	objects   *objectReader
	activity  *activityReader
	graph     *graphReader
	lookups   *lookupReader
	// failedOnce holds the sources that have a gap from this round.
	failedOnce map[model.Source]bool
}

func (s *Setup) signIn(ctx context.Context) (*signin.Session, signin.Identity, error) {
	ctx, cancel := within(ctx, s.Options.Timeout, "--timeout")
	defer cancel()
	session, err := signin.Open(ctx, s.provider, s.tryTimeout())
	if err != nil {
		return nil, signin.Identity{}, err
	}
	identity, err := session.Identity(ctx)
	if err != nil {
		session.Close()
		return nil, identity, err
	}
	return session, identity, nil
}

// connect signs in, if the round will ask Azure anything and has not tried yet.
func (a *azureCollector) connect(ctx context.Context) bool {
	if a.client != nil || a.signInErr != nil || !a.asked(model.SourceReality) && !a.asked(model.SourceHealth) {
		return a.client != nil
	}
	var identity signin.Identity
	if a.session, identity, a.signInErr = a.signIn(ctx); a.signInErr == nil {
		a.update(func() { a.collection.Caller = identity.ObjectID })
		a.client, a.signInErr = armread.New(a.session)
	}
	return a.client != nil
}

func (a *azureCollector) close() {
	if a.session != nil {
		a.session.Close()
	}
}

func (a *azureCollector) gather(ctx context.Context) {
	a.update(func() { a.collection.BackendUsesKey = a.backend.UsesKey(a.env) })
	if !a.start(azureSources...) {
		return
	}
	a.update(func() { a.known.Activity, a.known.Reality, a.collection.ActivityAsOf = nil, nil, time.Time{} })
	if !a.connect(ctx) {
		a.fail(a.signInErr, azureSources...)
		return
	}
	a.objects = newObjectReader(a.client, a.Options.Timeout)
	a.activity = newActivityReader(a.client, a.Options.Timeout, a.since())
	a.graph = &graphReader{client: a.client, asked: map[string]bool{}}
	a.lookups = newLookupReader(a.session, a.Options.Timeout)
	a.failedOnce = map[model.Source]bool{}
	c := a.sofar()
	if a.approved != nil && a.planTree != nil {
		// Link a copy, since the setup's plan is shared. With the state, more values can be traced.
		linked := *a.approved
		linked.Changes = slices.Clone(linked.Changes)
		a.link(&linked, c.State, c.Errored)
		a.update(func() { a.known.Plan = &linked })
	}
	a.addresses = touched(c, a.Options.Addresses)
	if len(a.addresses)+len(a.Options.AzureIDs) > 0 {
		a.question(ctx)
	}
}

// gatherPlanned asks about what the fresh plans add.
func (a *azureCollector) gatherPlanned(ctx context.Context) {
	if a.objects == nil {
		return
	}
	c := a.sofar()
	a.addresses = touched(c, a.Options.Addresses)
	switch idle := a.subjects == nil && len(a.addresses) == 0; {
	case idle && cmp.Or(c.Plan, c.Replan) == nil && c.Log == nil:
		a.report(Skipped, "there is no plan or log that names the resources to look up", azureSources...)
	case idle, asksMore(newScope(c).subjects(resid.NewResolver(c), a.addresses), a.subjects):
		a.question(ctx)
	}
}

func (a *azureCollector) storeAnswers() {
	log, asOf, events, activityErr := a.activity.result()
	a.update(func() { a.collection.ActivityAsOf = asOf })
	if log != nil {
		a.putBytes(casefile.ActivityFile, "the Activity Log", log)
	}
	a.conclude(model.SourceActivity, activityErr, text.Count(events, "event"))

	data, err := a.snapshot().Marshal()
	if a.keep(err); err == nil {
		a.putBytes(casefile.ResourcesFile, "Resource Manager and Resource Graph", data)
	}
	a.conclude(model.SourceGraph, a.graph.err, text.Count(len(a.graph.rows), "row")+", "+text.Count(len(a.graph.history), "change"))
	present, absent, err := a.objects.tally()
	if err == nil && a.Context.Subscription == "" && slices.ContainsFunc(a.subjects, func(s subject) bool {
		return s.address.InAzure() && !s.DataPlane && s.AzureID == "" && s.ListPath == ""
	}) {
		err = needInput(usererr.New("pass the subscription's ID with --subscription", "nothing shows which subscription the run used"))
	}
	a.conclude(model.SourceReality, err, fmt.Sprintf("%d found, %d absent", present, absent))
	for _, err := range a.lookups.newFailures() {
		a.gap(err, model.SourceLookup)
	}
}

// conclude ends a source. One that is asked twice in a round fails only once.
func (a *azureCollector) conclude(source model.Source, err error, detail string) {
	switch {
	case a.failedOnce[source]:
	case err != nil:
		a.failedOnce[source] = true
		a.fail(err, source)
	default:
		a.report(Done, detail, source)
	}
}

// since returns where the Activity Log is read from: well before the run, so that an earlier creator shows.
func (a *azureCollector) since() time.Time {
	const beforeRun, withNoStart = 6 * time.Hour, 7 * 24 * time.Hour
	if !a.Options.Since.IsZero() {
		return a.Options.Since
	}
	start := time.Now()
	if a.Context.StartedAt.IsZero() {
		start = start.Add(-withNoStart)
	}
	for _, c := range append(slices.Clone(a.earlier), a.Context) {
		for _, t := range []time.Time{c.StartedAt, c.FrozenAt} {
			if !t.IsZero() && t.Before(start) {
				start = t
			}
		}
	}
	// What someone did between the plan and the apply is not in the plan.
	switch p := cmp.Or(a.approved, cmp.Or(a.log, &model.ApplyLog{}).Plan); {
	case p == nil:
	case !p.Timestamp.IsZero() && p.Timestamp.Before(start):
		start = p.Timestamp
	case p.Timestamp.IsZero() && !a.Context.StartedAt.IsZero() && slices.ContainsFunc(p.Changes, func(ch model.Change) bool { return ch.Action.Destroys() }):
		start = start.Add(-facts.LongestApproval)
	}
	return start.Add(-beforeRun)
}
