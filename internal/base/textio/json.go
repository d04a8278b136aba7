package textio

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"sync"

	"tftriage/internal/base/usererr"
)

// MaxDepth is how deeply JSON may nest.
const MaxDepth = 500

// The reasons why a text gives no JSON document. Test for them with errors.Is.
var (
	ErrEmpty   = errors.New("it is empty")
	ErrNotJSON = errors.New("it holds no JSON")
	ErrTooDeep = fmt.Errorf("its JSON is nested more than %d deep, which is the limit", MaxDepth)
)

const saveAgain = "save the command's output again, whole and unedited"

// JSON returns the one JSON document in data: decoded, valid, and without the
// lines that a wrapper printed around it. As with Decode, the caller must not
// change data afterwards. An error never quotes the content.
func JSON(data []byte) (string, error) {
	docs, err := Documents(Decode(data))
	if err != nil {
		return "", err
	}
	return One(docs)
}

// One returns the only document of docs. A wrapper may echo it, so repeats count once.
func One(docs []string) (string, error) {
	for _, doc := range docs[1:] {
		if doc != docs[0] {
			return "", usererr.New("save each command's output in a file of its own, with > and not >>",
				"it holds %d JSON documents where one is expected", len(docs))
		}
	}
	return docs[0], nil
}

// Documents returns the objects, arrays and nulls of a decoded text, at least
// one: JSON Lines, or the outputs of several commands appended to one file.
func Documents(text string) ([]string, error) {
	if strings.TrimLeft(text, blank) == "" {
		return nil, usererr.New("the command that wrote it probably failed: run it again and read its error", "%w", ErrEmpty)
	}
	docs, err := split(text)
	if err == nil || errors.Is(err, ErrTooDeep) {
		return docs, err
	}
	if strings.Contains(strings.TrimRight(text[:min(len(text), 8)], blank), "\x00") {
		return nil, usererr.New("save it as UTF-8", "%w that can be read: it may be UTF-32, or UTF-16 with no byte-order mark", ErrNotJSON)
	}
	if plain := decoration().ReplaceAllString(text[:min(len(text), 1<<16)], ""); len(plain) == min(len(text), 1<<16) {
		return nil, err
	}
	return split(decoration().ReplaceAllString(text, ""))
}

// decoration matches colour, and what a CI log or Terragrunt puts before each line.
var decoration = sync.OnceValue(func() *regexp.Regexp {
	const colour = `\x1b\[[0-9;]*[mK]`
	return regexp.MustCompile(`(?m)^\d{4}-\d\d-\d\dT[\d:.]+Z |^(?:` + colour + `)*\d\d:\d\d:\d\d\.\d+\S* \S*STDOUT\S* +(?:\S*\[\S+\]\S* )?\S+: |` + colour)
})

// blank holds what may stand between documents: space, the marks of joined
// files, padding, and the end-of-file character of DOS.
const blank = " \t\r\n\x00\x1a\x1e" + bom

func split(text string) ([]string, error) {
	var docs []string
	repaired := false
	for rest := strings.TrimLeft(text, blank); rest != ""; rest = strings.TrimLeft(rest, blank) {
		at := len(text) - len(rest)
		switch {
		case opensDocument(rest):
			end, err := scan(rest)
			if err != nil && !repaired && strings.IndexAny(strings.TrimLeft(rest[end:], ","+blank), "]}") == 0 {
				rest, repaired = withoutTrailingCommas(rest), true
				end, err = scan(rest)
			}
			if err != nil {
				return nil, describe(err, text[:at+end])
			}
			docs, rest = append(docs, rest[:end]), rest[end:]
		case continuesDocument(rest):
			// Skipping this line could pass off a fragment as the whole.
			return nil, describe(nil, text[:at])
		default:
			rest = rest[lineEnd(rest):]
		}
	}
	if docs == nil {
		return nil, usererr.New(saveAgain+", in JSON", "%w", ErrNotJSON)
	}
	return docs, nil
}

// stringOrTrailingComma matches strings too, so that a comma inside one is passed over.
var stringOrTrailingComma = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"(?:[^"\\]|\\.)*"|,\s*[]}]`) })

// withoutTrailingCommas blanks the comma that an edit by hand leaves after the last member.
func withoutTrailingCommas(s string) string {
	return stringOrTrailingComma().ReplaceAllStringFunc(s, func(match string) string {
		if match[0] == ',' {
			return " " + match[1:]
		}
		return match
	})
}

func lineEnd(s string) int {
	if i := strings.IndexAny(s, "\r\n"); i >= 0 {
		return i
	}
	return len(s)
}

// opensDocument tells JSON from a wrapper's line such as "[command]/bin/terraform".
func opensDocument(s string) bool {
	next := strings.TrimLeft(s[1:], " \t\r\n")
	switch s[0] {
	case '{':
		return next == "" || strings.IndexByte(`"}`, next[0]) >= 0
	case '[':
		return next == "" || strings.IndexByte(`"{[]`, next[0]) >= 0 || strings.HasPrefix(next, "null")
	case 'n':
		return strings.TrimRight(s[:lineEnd(s)], blank) == "null"
	}
	return false
}

// continuesDocument reports whether s starts like a line from the middle of a document.
func continuesDocument(s string) bool {
	return strings.IndexByte(",]}", s[0]) >= 0 || s[0] == '"' && strings.Contains(s[:lineEnd(s)], `":`)
}

func describe(err error, before string) error {
	switch {
	case errors.Is(err, ErrTooDeep):
		return usererr.New("check that this is the right file: neither Terraform nor Azure writes such JSON", "%w", err)
	case errors.Is(err, io.ErrUnexpectedEOF):
		return usererr.New(saveAgain, "its JSON is cut short")
	}
	return usererr.New(saveAgain, "its JSON is not valid at line %d, column %d",
		strings.Count(before, "\n")+1, len(before)-strings.LastIndexByte(before, '\n'))
}
