package collect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"tftriage/internal/azure/armread"
	"tftriage/internal/azure/dataplane"
	"tftriage/internal/base/text"
	"tftriage/internal/catalog/resid"
	"tftriage/internal/model"
)

// examinedScopes bounds the resource groups, and the vaults and accounts, whose permissions are tried.
const examinedScopes = 20

func (e *examination) azure(ctx context.Context, state *model.State) {
	session, identity, err := e.signIn(ctx)
	if err != nil {
		e.judge("sign_in", err, "")
		return
	}
	defer session.Close()
	client, err := armread.New(session)
	who := cmp.Or(identity.ObjectID, "an identity with no object ID")
	if !e.judge("sign_in", err, fmt.Sprintf("signed in to the %s cloud as %s (%s)", session.Cloud.Name, who, identity.Method)) {
		return
	}
	e.resourceManager(ctx, client, e.scopes(ctx, state))
	e.lookups(ctx, dataplane.New(session), state)
}

func (e *examination) resourceManager(ctx context.Context, client *armread.Client, scopes []string) {
	if len(scopes) == 0 {
		e.doubt(string(model.SourceReality), "no subscription is known, so no Azure permission was tested", "set ARM_SUBSCRIPTION_ID")
		return
	}
	var reads, logs failures
	each(ctx, e.Options.Timeout, scopes, func(ctx context.Context, scope string) {
		_, err := client.Get(ctx, scope, "")
		if miss(scope, err).Absent() {
			return
		} else if err != nil {
			reads.add(scope, roleHint(scope, err))
		}
		id, _ := resid.Parse(scope)
		q := armread.ActivityQuery{
			Subscription: id.Subscription, Group: id.Group, ManagementGroup: armread.ManagementGroupOf(scope),
			From: time.Now().Add(-time.Minute), MaxPages: 1,
		}
		if _, err := client.Activity(ctx, q); err != nil && !errors.Is(err, armread.ErrTooManyPages) {
			logs.add("the Activity Log of "+q.String(), roleHint(scope, err))
		}
	})
	where := "can be read in " + text.Count(len(scopes), "scope") + " that the stack uses"
	e.judge(string(model.SourceReality), reads.err(), where)
	e.judge(string(model.SourceActivity), logs.err(), where)
	ctx, cancel := within(ctx, e.Options.Timeout, "--timeout")
	defer cancel()
	_, err := client.History(ctx, scopes)
	e.judge(string(model.SourceGraph), err, "can be queried")
}

// scopes returns some of the state's resource groups and management groups, or else the subscription.
func (e *examination) scopes(ctx context.Context, state *model.State) []string {
	scopes := map[string]bool{}
	for _, obj := range cmp.Or(state, &model.State{}).Objects {
		id, _ := resid.Parse(obj.ID)
		switch group := armread.ManagementGroupOf(obj.ID); {
		case len(scopes) == examinedScopes:
		case group != "":
			scopes[armread.ManagementGroups+group] = true
		case id.Group != "":
			id.Group = strings.ToLower(id.Group)
			scopes[groupID(id)] = true
		}
	}
	if len(scopes) == 0 {
		if subscription := e.provider.Subscription(ctx); subscription != "" {
			scopes["/subscriptions/"+subscription] = true
		}
	}
	return slices.Sorted(maps.Keys(scopes))
}

// lookups tries each vault, storage account and part of Entra ID that the stack has objects in.
func (e *examination) lookups(ctx context.Context, client *dataplane.Client, state *model.State) {
	services := map[string][]model.Question{}
	for _, q := range e.trialQuestions(state) {
		name := "entra_id"
		switch q.Kind {
		case model.LookupSecret, model.LookupKey, model.LookupCertificate:
			name = "key_vault"
		case model.LookupBlob:
			name = "blobs"
		}
		sameRight := func(other model.Question) bool {
			return other.Kind == q.Kind && (other.In == q.In || name == "entra_id" && q.Kind != model.LookupObject)
		}
		if len(services[name]) < examinedScopes && !slices.ContainsFunc(services[name], sameRight) {
			services[name] = append(services[name], q)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(services)) {
		var failed failures
		each(ctx, e.Options.Timeout, services[name], func(ctx context.Context, q model.Question) {
			if _, err := client.Ask(ctx, q); err != nil {
				failed.add(q.String(), err)
			}
		})
		e.judge(name, failed.err(), "the stack's objects can be looked up")
	}
}

// trialQuestions returns a question for each recorded object outside Resource Manager. Entra ID needs
// no host, so it is also tried for a configuration that has not been applied yet.
func (e *examination) trialQuestions(state *model.State) (questions []model.Question) {
	resolver := resid.NewResolver(&model.Case{State: state})
	for _, obj := range cmp.Or(state, &model.State{}).Objects {
		if t := resolver.Recorded(obj); t.Lookup {
			questions = append(questions, t.Question)
		}
	}
	for _, address := range slices.Sorted(maps.Keys(e.blocks)) {
		if kind := resid.LookupOf(address.Type()); kind == model.LookupApplication || kind == model.LookupGroup {
			questions = append(questions, model.Question{Kind: kind, Name: "tftriage-doctor"})
		}
	}
	return questions
}
