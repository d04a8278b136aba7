package collect

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"tftriage/internal/azure/armread"
	"tftriage/internal/azure/inventory"
	"tftriage/internal/catalog/resid"
	"tftriage/internal/model"
)

// graphReader asks Resource Graph, whose history alone tells a create from an update.
type graphReader struct {
	client  *armread.Client
	asked   map[string]bool
	rows    []inventory.Object
	history []model.ResourceChange
	err     error
}

func (g *graphReader) read(ctx context.Context, wanted []string) {
	var ids []string
	for _, id := range wanted {
		if key := resid.Key(id); id != "" && !g.asked[key] {
			g.asked[key] = true
			ids = append(ids, id)
		}
	}
	var rows, changes []model.Value
	var rowsErr, changesErr error
	together(
		func() { rows, rowsErr = g.client.Inventory(ctx, ids) },
		func() { changes, changesErr = g.client.History(ctx, ids) },
	)
	if err := cmp.Or(rowsErr, changesErr); err != nil && g.err == nil {
		g.err = fmt.Errorf("asking Resource Graph: %w", err)
	}
	for _, row := range rows {
		g.rows = append(g.rows, inventory.Object{Via: model.ViaGraph, Body: row})
	}
	for _, row := range changes {
		p := row.Get("properties")
		by := p.Get("changeAttributes")
		change := model.ResourceChange{
			ID: p.Get("targetResourceId").Text(), Type: p.Get("changeType").Text(),
			By: by.Get("changedBy").Text(), CorrelationID: by.Get("correlationId").Text(),
		}
		var err error
		if change.At, err = time.Parse(time.RFC3339, by.Get("timestamp").Text()); err == nil {
			g.history = append(g.history, change)
		}
	}
}
