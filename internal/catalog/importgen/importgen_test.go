package importgen

import (
	"bytes"
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"
	"pgregory.net/rapid"

	"tftriage/internal/model"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func TestBlocks(t *testing.T) {
	got := Blocks([]model.Import{{To: "a.b", ID: "/x", Evidence: "made by\nthis run"}, {To: `module.m["k"].a.c[0]`, ID: "/y|z"}})
	want := "# made by this run\nimport {\n  to = a.b\n  id = \"/x\"\n}\n\nimport {\n  to = module.m[\"k\"].a.c[0]\n  id = \"/y|z\"\n}\n"
	if string(got) != want {
		t.Errorf("got:\n%s", got)
	}
}

func TestAnyTextSurvivesInBlocks(t *testing.T) {
	piece := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{`"`, `\`, ".", " ", "${", "%{", "}", "\n", "é", "日本", "]", "#", "*/", "$"}))
	text := rapid.Map(rapid.SliceOfN(piece, 0, 5), func(pieces []string) string { return cty.NormalizeString(strings.Join(pieces, "")) })
	rapid.Check(t, func(t *rapid.T) {
		key, id := text.Draw(t, "key"), text.Draw(t, "id")
		out := Blocks([]model.Import{{To: model.Address("module.m.a.b" + model.StringKey(key)), ID: id, Evidence: text.Draw(t, "evidence")}})
		file, diags := hclsyntax.ParseConfig(out, "imports.tf", hcl.InitialPos)
		if diags.HasErrors() || !bytes.Equal(hclwrite.Format(out), out) {
			t.Fatalf("not clean HCL (%v):\n%s", diags, out)
		}
		blocks := file.Body.(*hclsyntax.Body).Blocks
		to, _ := hcl.AbsTraversalForExpr(blocks[0].Body.Attributes["to"].Expr)
		gotID, _ := blocks[0].Body.Attributes["id"].Expr.Value(nil)
		if len(blocks) != 1 || len(to) != 5 || to[4].(hcl.TraverseIndex).Key.AsString() != key || gotID.AsString() != id {
			t.Fatalf("the key or the ID changed:\n%s", out)
		}
	})
}
