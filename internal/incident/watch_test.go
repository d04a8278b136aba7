package incident

import (
	"testing"

	"tftriage/internal/model"
)

func TestWhatAChangeInTheStackCallsFor(t *testing.T) {
	const id = "/subscriptions/1/resourceGroups/rg/providers/Microsoft.Network/publicIPAddresses/pip"
	stack := func(serial int64, lockID string, objects ...string) *model.Case {
		c := &model.Case{State: &model.State{Stamp: model.Stamp{Lineage: "l", Serial: serial}}, Lock: &model.Lock{Held: lockID != "", ID: lockID}, Reality: &model.Reality{}}
		for _, id := range objects {
			c.Reality.Resources = append(c.Reality.Resources, model.Resource{ID: id})
		}
		return c
	}
	verified, unreadLock := stack(1, ""), stack(1, "")
	verified.Verification, unreadLock.Lock = &model.Verification{State: model.Stamp{Lineage: "l", Serial: 2}}, nil
	for name, test := range map[string]struct {
		was, is *model.Case
		first   model.StepKind
		want    Move
		says    bool
	}{
		"nothing has changed":            {stack(1, "old", id), stack(1, "old", id), model.StepDelete, KeepWatching, false},
		"an apply is under way":          {stack(1, ""), stack(2, "new"), model.StepApply, KeepWatching, true},
		"the apply has ended":            {stack(1, "old"), stack(2, ""), model.StepApply, VerifyNow, true},
		"that state was verified":        {verified, stack(2, ""), model.StepApply, KeepWatching, false},
		"an untaint is no apply":         {stack(1, ""), stack(2, ""), model.StepUntaint, CollectAgain, true},
		"the lock was released":          {stack(1, "old"), stack(1, ""), model.StepUnlock, CollectAgain, true},
		"an unread lock is not released": {stack(1, "old"), unreadLock, model.StepUnlock, KeepWatching, false},
		"the failed object is gone":      {stack(1, "", id), stack(1, ""), model.StepDelete, CollectAgain, true},
	} {
		d := &model.Diagnosis{
			Rows: []model.Row{{Slot: model.Slot{Address: "azurerm_public_ip.a"}, AzureID: id}},
			Plan: []model.Step{{Kind: test.first, Address: "azurerm_public_ip.a"}, {Kind: model.StepVerify}},
		}
		if got := compare(test.was, d, test.is); got.Move != test.want || got.Words != "" != test.says {
			t.Errorf("%s: got %+v, want move %d", name, got, test.want)
		}
	}
}
