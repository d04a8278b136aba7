package main

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"tftriage/internal/catalog/resid/table"
)

const (
	coverageStart = "<!-- coverage: written by make ids -->\n"
	coverageEnd   = "<!-- end of coverage -->\n"
)

// writeCoverage replaces the figures between two markers of a Markdown page.
func writeCoverage(page, version string, rows []*table.Row) error {
	old, err := os.ReadFile(page)
	if err != nil {
		return err
	}
	before, rest, opened := strings.Cut(string(old), coverageStart)
	_, after, closed := strings.Cut(rest, coverageEnd)
	if !opened || !closed {
		return fmt.Errorf("%s lacks the markers %q and %q", page, coverageStart, coverageEnd)
	}
	return os.WriteFile(page, []byte(before+coverageStart+coverage(version, rows)+coverageEnd+after), 0o644)
}

func coverage(version string, rows []*table.Row) string {
	var lookup, unseen, left []string
	for _, row := range rows {
		name := "`" + strings.TrimPrefix(row.Type, "azurerm_") + "`"
		switch {
		case len(row.IDs) == 0:
			left = append(left, fmt.Sprintf("| %s | %s |\n", name, row.None))
			continue
		case row.NeedsLookup():
			lookup = append(lookup, name)
		}
		if len(row.Reads()) == 0 || row.Hosted && len(row.Has) == 0 {
			unseen = append(unseen, name)
		}
	}
	covered := len(rows) - len(left)
	return strings.Join(slices.Concat([]string{
		fmt.Sprintf("| Resource types of azurerm %s | %d |\n|---|--:|\n", version, len(rows)),
		fmt.Sprintf("| Import ID from the plan alone | %d |\n", covered-len(lookup)),
		fmt.Sprintf("| Import ID after a look-up in Azure | %d |\n", len(lookup)),
		fmt.Sprintf("| **Covered** | **%d** |\n| Not covered | %d |\n\n", covered, len(left)),
		"**Types that need a look-up.** Azure or the provider chooses the name or the version, always or when the configuration leaves it out: " + strings.Join(lookup, ", ") + ".\n\n",
		fmt.Sprintf("**Types that Resource Manager does not show.** For %d types the ID is known, but reading it does not show whether the object exists. ", len(unseen)),
		"The apply log or a [look-up](lookups.md) must: " + strings.Join(unseen, ", ") + ".\n\n",
		"**Types that are not covered.** Their ID is known only where the state or the log prints it.\n\n| Type | Why |\n|---|---|\n",
	}, left), "")
}
