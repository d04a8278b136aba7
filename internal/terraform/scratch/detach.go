package scratch

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"tftriage/internal/base/environ"
	"tftriage/internal/base/textio"
	"tftriage/internal/terraform/source"
)

// detach removes the backend from the copy. With none, the binary uses local
// files and needs no init. A plain snapshot also loses the encryption of
// states and plans; that of remote states stays.
func (c *Copy) detach() error {
	paths := []string{"terraform.backend", "terraform.cloud", "terraform.state_store"}
	if !c.spec.Encrypted && !IsEncrypted(c.spec.State) {
		paths = append(paths, "terraform.encryption.state", "terraform.encryption.plan")
		if text := environ.Env(c.spec.Env).Get("TF_ENCRYPTION"); text != "" {
			rest, err := without("TF_ENCRYPTION", []byte(text), strings.HasPrefix(strings.TrimSpace(text), "{"), "state", "plan")
			if err != nil {
				return err
			}
			c.bin = c.bin.With("TF_ENCRYPTION=" + string(rest))
		}
	}
	for _, file := range source.Files(c.dir) {
		data, err := os.ReadFile(file)
		if err != nil {
			return err
		}
		name := filepath.Base(file)
		if data, err = without(name, []byte(textio.Decode(data)), strings.HasSuffix(name, ".json"), paths...); err != nil {
			return err
		}
		if err := c.WriteFile(name, data); err != nil {
			return err
		}
	}
	return nil
}

// IsEncrypted reports whether a state or a plan is in OpenTofu's encrypted form.
func IsEncrypted(data []byte) bool {
	const edge = 4096 // its keys stand at either end of one long string
	key := []byte(`"encryption_version"`)
	return bytes.HasPrefix(bytes.TrimSpace(data), []byte("{")) &&
		bytes.Contains(data[:min(len(data), edge)], []byte(`"encrypted_data"`)) &&
		(bytes.Contains(data[:min(len(data), edge)], key) || bytes.Contains(data[max(len(data)-edge, 0):], key))
}

// without returns a file without the blocks at the dotted paths.
func without(name string, text []byte, isJSON bool, paths ...string) ([]byte, error) {
	if isJSON {
		var doc any
		decoder := json.NewDecoder(bytes.NewReader(text))
		decoder.UseNumber()
		if decoder.Decode(&doc) != nil {
			return nil, fmt.Errorf("%s is not valid JSON", name)
		}
		dropped := false
		for _, path := range paths {
			dropped = dropKey(doc, strings.Split(path, ".")) || dropped
		}
		if !dropped {
			return text, nil
		}
		return json.Marshal(doc)
	}
	body, err := source.ParseText(name, string(text), false)
	if err != nil {
		return nil, err
	}
	for _, path := range paths {
		blank(text, body.(*hclsyntax.Body), strings.Split(path, "."))
	}
	return text, nil
}

// blank overwrites blocks with spaces, so that an error's line is still the user's.
func blank(text []byte, body *hclsyntax.Body, path []string) {
	for _, block := range body.Blocks {
		switch {
		case block.Type != path[0]:
		case len(path) > 1:
			blank(text, block.Body, path[1:])
		default:
			for i := block.Range().Start.Byte; i < block.Range().End.Byte; i++ {
				if text[i] != '\n' {
					text[i] = ' '
				}
			}
		}
	}
}

// dropKey removes a block from JSON syntax, where any level may be a list of objects.
func dropKey(node any, path []string) (dropped bool) {
	switch n := node.(type) {
	case []any:
		for _, member := range n {
			dropped = dropKey(member, path) || dropped
		}
	case map[string]any:
		if len(path) > 1 {
			return dropKey(n[path[0]], path[1:])
		}
		_, dropped = n[path[0]]
		delete(n, path[0])
	}
	return dropped
}
