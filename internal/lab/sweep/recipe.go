package sweep

import (
	_ "embed"
	"fmt"
	"hash/fnv"
	"maps"
	"math/rand/v2"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/txtar"

	"tftriage/internal/lab/rig"
)

//go:embed parts.txtar
var partsArchive []byte

// appGroup is the resource group of the generated parts. It exists in both subscriptions.
const appGroup = "rg-app"

// Role is what a stack's change does to one of its parts.
type Role string

// The roles.
const (
	Added   Role = "added"
	Changed Role = "changed"
	Removed Role = "removed"
	Kept    Role = "kept"
)

// Mode is the flag with which the change is planned. The zero value is a plain plan.
type Mode string

// The modes. Target and Replace take an address.
const (
	Destroy Mode = "-destroy"
	Target  Mode = "-target"
	Replace Mode = "-replace"
)

// Recipe is a stack and a change to it. The stack is a Folder as it is, or is made of Parts.
type Recipe struct {
	Folder string          `json:"folder,omitempty"`
	Parts  map[string]Role `json:"parts,omitempty"`
	Mode   Mode            `json:"mode,omitempty"`
	// Pick chooses the address for the mode.
	Pick int `json:"pick,omitempty"`
	// Policies adds a modify policy and a deployIfNotExists policy.
	Policies bool `json:"policies,omitempty"`
}

func oneOf[T any](r *rand.Rand, among ...T) T { return among[r.IntN(len(among))] }

func drawMode(r *rand.Rand, plain int) (Mode, int) {
	return oneOf(r, append(make([]Mode, plain), Destroy, Target, Replace)...), r.IntN(1000)
}

func partNames() (names []string) {
	for _, f := range txtar.Parse(partsArchive).Files {
		if path.Dir(f.Name) == "." {
			names = append(names, f.Name)
		}
	}
	return names
}

func drawRecipe(r *rand.Rand) Recipe {
	recipe, names := Recipe{Parts: map[string]Role{}, Policies: r.IntN(4) == 0}, partNames()
	recipe.Mode, recipe.Pick = drawMode(r, 7)
	for i, n := range r.Perm(len(names))[:2+r.IntN(3)] {
		roles := []Role{Added, Added, Added, Changed, Changed, Changed, Removed, Kept}
		switch {
		case recipe.Mode == Destroy, recipe.Mode == Replace && i == 0:
			roles = []Role{Kept}
		case i == 0:
			roles = roles[:len(roles)-1]
		}
		recipe.Parts[names[n]] = oneOf(r, roles...)
	}
	return recipe
}

// drawForFolder gives a first deployment of a folder or, less often, a -destroy, -target or -replace.
func drawForFolder(r *rand.Rand, folder string) Recipe {
	recipe := Recipe{Folder: folder}
	recipe.Mode, recipe.Pick = drawMode(r, 6)
	return recipe
}

func (r Recipe) String() string {
	words := []string{filepath.Base(r.Folder)}
	if r.Folder == "" {
		words = nil
	}
	for _, name := range slices.Sorted(maps.Keys(r.Parts)) {
		words = append(words, name+" "+string(r.Parts[name]))
	}
	if r.Mode != "" {
		words = append(words, string(r.Mode))
	}
	if r.Policies {
		words = append(words, "policies")
	}
	return strings.Join(words, ", ")
}

// key names the folder in which the recipe is kept once it has been prepared.
func (r Recipe) key(layers rig.Layers) string {
	hash := fnv.New64a()
	fmt.Fprint(hash, layers, r, r.Pick)
	return fmt.Sprintf("%x", hash.Sum64())
}

// layers gives the configuration that is deployed already, and the one that the run applies.
func (r Recipe) layers() (rig.Layers, error) {
	if r.Folder != "" {
		files, err := rig.ReadFolder(r.Folder)
		if r.Mode == Destroy || r.Mode == Replace {
			return rig.Layers{Base: files}, err
		}
		return rig.Layers{Change: files}, err
	}
	layers := rig.Layers{Base: map[string]string{}, Change: map[string]string{}}
	for _, f := range txtar.Parse(partsArchive).Files {
		part, _, inFolder := strings.Cut(f.Name, "/")
		role, used := r.Parts[part]
		switch {
		case !used:
		case inFolder:
			layers.Base[f.Name] = side(string(f.Data), " ")
		default:
			// A blank stands for the lines that both sides have.
			marks := map[Role][2]string{Added: {"!", "! +"}, Changed: {"! -", "! +"}, Removed: {"! -", "!"}, Kept: {"! -", "! -"}}[role]
			layers.Base[part+".tf"], layers.Change[part+".tf"] = side(string(f.Data), marks[0]), side(string(f.Data), marks[1])
		}
	}
	return layers, nil
}

// side returns the lines of a part whose mark is among marks.
func side(part, marks string) string {
	var out strings.Builder
	for line := range strings.Lines(part) {
		mark := " "
		if strings.ContainsAny(line[:1], "+-!") {
			mark, line = line[:1], line[1:]
		}
		if strings.Contains(marks, mark) {
			out.WriteString(strings.Replace(line, "IN_GROUP", "resource_group_name = \""+appGroup+"\"\n  location = \"westeurope\"", 1))
		}
	}
	return out.String()
}
