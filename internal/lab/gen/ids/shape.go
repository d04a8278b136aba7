package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"tftriage/internal/lab/gen/provider"
)

// shape is an ID with * for each segment that varies.
type shape []string

func parseShape(text string) shape { return strings.Split(strings.TrimPrefix(text, "/"), "/") }

func (s shape) String() string { return "/" + strings.Join(s, "/") }

// sample returns an ID of the shape.
func (s shape) sample() string {
	id := strings.Replace(s.String(), "/subscriptions/*", "/subscriptions/00000000-0000-0000-0000-000000000001", 1)
	return strings.ReplaceAll(id, "*", "sample")
}

const malformed = "/x/y"

var (
	printedID      = regexp.MustCompile(`\n> (/.*)\n`)
	printedSegment = regexp.MustCompile(`\* Segment \d+ - this should be (.*)`)
	missingElement = regexp.MustCompile("ID was missing the [`'](\\w+)[`'] element")
	errNoShape     = errors.New("its parser gives no shape")
)

// shapeOf gets a type's ID shape out of the provider's objections to a malformed ID.
func (g *generator) shapeOf(ctx context.Context, resourceType string) (shape, error) {
	if text := g.rules[resourceType].one("shape"); text != "" {
		return parseShape(strings.Replace(text, "~", groupShape, 1)), nil
	}
	objection, err := g.provider.Import(ctx, resourceType, malformed)
	if errors.Is(err, provider.ErrCrashed) {
		return nil, errNoShape
	} else if err != nil {
		return nil, err
	}
	printed := printedID.FindStringSubmatch(objection)
	if printed == nil {
		return g.walk(ctx, resourceType)
	}
	s, segments := parseShape(printed[1]), printedSegment.FindAllStringSubmatch(objection, -1)
	if len(segments) != len(s) {
		return nil, errNoShape
	}
	for i, segment := range segments {
		oneChoice := strings.HasPrefix(segment[1], "a Constant") && !strings.Contains(segment[1], ",")
		if !oneChoice && !strings.HasPrefix(segment[1], "the literal value") && !strings.HasPrefix(segment[1], "the name of the Resource Provider") {
			s[i] = "*"
		}
	}
	return s, nil
}

// walk serves the older parsers, which name one missing segment at a time and
// never the namespace. That comes from the format strings in the binary.
func (g *generator) walk(ctx context.Context, resourceType string) (shape, error) {
	id := shape{"subscriptions", "*", "resourceGroups", "*", "providers", "Microsoft.Unknown"}
	pattern := "^" + groupShape + `/[\w.]+`
	for range 10 {
		objection, err := g.provider.Import(ctx, resourceType, id.sample())
		if err != nil && !errors.Is(err, provider.ErrCrashed) {
			return nil, err
		}
		missing := missingElement.FindStringSubmatch(objection)
		if missing == nil {
			break
		}
		id = append(id, missing[1], "*")
		pattern += `(?:/providers/[\w.]+)?/` + missing[1] + "/*"
	}
	if len(id) == 6 {
		return nil, errNoShape
	}
	matcher := regexp.MustCompile(strings.ReplaceAll(pattern, "/*", `/\*`))
	var fits []string
	for _, format := range g.formats {
		if fit := matcher.FindString(format); fit != "" && !slices.Contains(fits, fit) {
			fits = append(fits, fit)
		}
	}
	if len(fits) > 1 {
		service, _, _ := strings.Cut(strings.TrimPrefix(resourceType, "azurerm_"), "_")
		if namespace := g.rules[resourceType].one("ns"); namespace != "" {
			service = "/" + strings.ToLower(namespace) + "/"
		}
		fits = slices.DeleteFunc(fits, func(fit string) bool {
			return !strings.Contains(strings.ToLower(strings.Join(namespaces(parseShape(fit)), "")), service)
		})
	}
	if len(fits) != 1 {
		return nil, fmt.Errorf("%d format strings fit %s", len(fits), id[6:])
	}
	return parseShape(fits[0]), nil
}

func namespaces(s shape) (found []string) {
	for i := 0; i+1 < len(s); i += 2 {
		if s[i] == "providers" {
			found = append(found, "/"+s[i+1]+"/")
		}
	}
	return found
}

// formatsIn returns the text that follows each start of an ID's format string.
// Go's strings have no terminator, so each runs on into its neighbour.
func formatsIn(binary []byte) []string {
	const longest = 400
	start := []byte("/subscriptions/%s/resourceGroups/%s/providers/")
	var formats []string
	for {
		i := bytes.Index(binary, start)
		if i < 0 {
			return formats
		}
		formats = append(formats, strings.ReplaceAll(string(binary[i:min(i+longest, len(binary))]), "%s", "*"))
		binary = binary[i+len(start):]
	}
}
