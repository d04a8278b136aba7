// Package importgen writes imports as HCL, and reads what a plan makes of them.
package importgen

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/hashicorp/go-version"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"tftriage/internal/base/text"
	"tftriage/internal/model"
)

// Blocks returns import blocks for the root module, each under a comment with its evidence.
func Blocks(imports []model.Import) []byte {
	var b bytes.Buffer
	for i, imp := range imports {
		if i > 0 {
			b.WriteByte('\n')
		}
		b.WriteString(comment(imp) + ignoreNote(imp))
		if imp.Workspace == "" {
			fmt.Fprintf(&b, "import {\n  to = %s\n  id = %s\n}\n", imp.To, quoted(imp.ID))
			continue
		}
		b.WriteString("# An import block acts in every workspace. for_each limits this one to the workspace that failed.\n")
		fmt.Fprintf(&b, "import {\n  for_each = terraform.workspace == %s ? [1] : []\n  to       = %s\n  id       = %s\n}\n",
			quoted(imp.Workspace), imp.To, quoted(imp.ID))
	}
	return b.Bytes()
}

func quoted(s string) []byte { return hclwrite.TokensForValue(cty.StringVal(s)).Bytes() }

func comment(imp model.Import) string {
	content := strings.TrimSpace(text.Line(imp.Evidence))
	if content == "" {
		return ""
	}
	return "# " + content + "\n"
}

// Omission is an object that the state lacks and that gets no import.
type Omission struct {
	Address model.Address `json:"address"`
	Reason  string        `json:"reason"`
}

// LeftOut returns the objects in Azure, or possibly there, that the state lacks and the diagnosis does not import.
func LeftOut(d *model.Diagnosis) []Omission {
	imported := map[model.Address]bool{}
	for _, imp := range d.Imports {
		imported[imp.To] = true
	}
	left := []Omission{}
	for _, row := range d.Rows {
		unrecorded := row.Class == model.ClassAmbiguousOwner || row.Class == model.ClassCreatedNotRecorded ||
			row.State == model.Absent && (row.Class == model.ClassUnknown || row.Reality == model.RealitySoftDeleted)
		if unrecorded && !imported[row.Address] {
			left = append(left, Omission{row.Address, row.Finding})
		}
	}
	return left
}

// HasBlocks reports whether a version of Terraform has import blocks, which came with 1.5. It is true of an unknown version.
func HasBlocks(ran string) bool {
	v, err := version.NewVersion(ran)
	return err != nil || v.Core().GreaterThanOrEqual(version.Must(version.NewVersion("1.5.0")))
}
