package scratch

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"tftriage/internal/base/textio"
	"tftriage/internal/base/usererr"
	"tftriage/internal/model"
	"tftriage/internal/terraform/binary"
	"tftriage/internal/terraform/source"
)

const remoteState = "terraform_remote_state"

// remoteOverride keeps the block's own expressions, so that Terraform evaluates them, with
// any variable, local or for_each in them. It sends the result as the password, which is never logged.
const remoteOverride = `
data "terraform_remote_state" %[1]q {
  backend   = "http"
  workspace = "default"
  config = {
    address   = %[2]q
    username  = %[3]q
    retry_max = 0
    password = jsonencode({
      name      = %[1]q
      backend   = (
%[4]s
)
      workspace = (
%[5]s
)
      config    = (
%[6]s
)
    })
  }
}
`

// readsArguments finds a use of the arguments that the override replaces.
var readsArguments = regexp.MustCompile(`data\.terraform_remote_state\.[\w-]+(?:\[[^]\n]*\])?\.(?:backend|workspace|config)\b`)

// remoteStateOverrides returns an override block for each terraform_remote_state of a module.
func (c *Copy) remoteStateOverrides(dir string) ([]byte, error) {
	blocks := map[string]map[string]string{}
	for _, file := range c.loadedFiles(dir) {
		if err := readRemoteBlocks(file, blocks); err != nil {
			return nil, err
		}
	}
	if len(blocks) == 0 {
		return nil, nil
	}
	if err := c.remote.start(c.spec, mirrored(c.root, "/")); err != nil {
		return nil, err
	}
	var out []byte
	for _, name := range slices.Sorted(maps.Keys(blocks)) {
		argument := func(key string) string { return cmp.Or(blocks[name][key], "null") }
		out = fmt.Appendf(out, remoteOverride, name, c.remote.address, c.remote.token, argument("backend"), argument("workspace"), argument("config"))
	}
	return out, nil
}

// loadedFiles returns a module's own files. Of a.tf and a.tofu, it keeps the one that the binary reads.
func (c *Copy) loadedFiles(dir string) []string {
	loses, wins := ".tofu", ".tf"
	if c.bin.Tool() == binary.Tofu {
		loses, wins = wins, loses
	}
	all := source.Files(dir)
	return slices.DeleteFunc(slices.Clone(all), func(file string) bool {
		native := strings.TrimSuffix(file, ".json")
		stem, mayLose := strings.CutSuffix(native, loses)
		return filepath.Base(file) == overrideFile || mayLose && slices.Contains(all, stem+wins+file[len(native):])
	})
}

// readRemoteBlocks adds the source of each argument of a file's remote states to blocks, by name.
// It drops the file's check blocks, whose data sources cannot be overridden and which only ever warn.
func readRemoteBlocks(file string, blocks map[string]map[string]string) error {
	data, err := os.ReadFile(file)
	text, name, isJSON := textio.Decode(data), filepath.Base(file), strings.HasSuffix(file, ".json")
	if err != nil || !strings.Contains(text, remoteState) {
		return err
	}
	if use := readsArguments.FindString(text); use != "" {
		return usererr.New(planYourself, "%s reads %s, which tftriage must replace to keep the plan away from that backend", name, use)
	}
	if data, err = without(name, []byte(text), isJSON, "check"); err != nil {
		return err
	}
	body, err := source.ParseText(name, string(data), isJSON)
	if err != nil {
		return err
	}
	for _, block := range source.Blocks(body, hcl.BlockHeaderSchema{Type: "data", LabelNames: []string{"type", "name"}}) {
		if block.Labels[0] != remoteState {
			continue
		}
		if blocks[block.Labels[1]] == nil {
			blocks[block.Labels[1]] = map[string]string{}
		}
		for key, attr := range source.Attributes(block.Body) {
			expression := string(attr.Expr.Range().SliceBytes(data))
			if isJSON {
				expression = nativeSyntax(model.Value(expression))
			}
			blocks[block.Labels[1]][key] = expression
		}
	}
	return os.WriteFile(file, data, 0o600)
}

// nativeSyntax rewrites an expression of a .tf.json file, in which every string is a template.
func nativeSyntax(v model.Value) string {
	var members []string
	for key, member := range v.Members {
		if v.IsObject() {
			members = append(members, "("+nativeTemplate(key)+") = "+nativeSyntax(member))
		} else {
			members = append(members, nativeSyntax(member))
		}
	}
	switch {
	case v.IsObject():
		return "{" + strings.Join(members, ", ") + "}"
	case v.IsArray():
		return "[" + strings.Join(members, ", ") + "]"
	case v.IsString():
		return nativeTemplate(v.Text())
	}
	return string(v)
}

func nativeTemplate(text string) string {
	parsed, _ := hclsyntax.ParseTemplate([]byte(text), "", hcl.InitialPos) // the binary reports a broken one
	template, hasParts := parsed.(*hclsyntax.TemplateExpr)
	if !hasParts {
		return `"` + text + `"` // one interpolation and nothing else
	}
	var out strings.Builder
	for _, part := range template.Parts {
		spelled := string(part.Range().SliceBytes([]byte(text)))
		if literal, ok := part.(*hclsyntax.LiteralValueExpr); ok && literal.Val.Type() == cty.String {
			spelled = string(hclwrite.TokensForValue(literal.Val).Bytes())
		} else if strings.HasPrefix(spelled, "%{") {
			spelled = `"` + spelled + `"`
		}
		out.WriteString("${" + spelled + "}")
	}
	return `"` + out.String() + `"`
}
