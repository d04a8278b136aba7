package export

import (
	"encoding/csv"
	"io"
	"slices"
	"strings"

	"tftriage/internal/base/textio"
	"tftriage/internal/base/usererr"
	"tftriage/internal/model"
)

// ErrNoTable means that a text is not a table of Azure's.
var ErrNoTable = usererr.New("save it again as JSON, with: --output json", "it is neither JSON nor a table with a column of resource IDs")

// preamble is how many lines may stand above a header: a title, "sep=;", "#TYPE", warnings.
const preamble = 20

const longLine = 64 << 10

// FromText reads CSV with any usual delimiter, the table and tsv output of az,
// or an error as az prints it.
func FromText(text string) (*Export, error) {
	// No table has so long a first line, and a large, damaged JSON file must not be read as one.
	if len(text) > longLine && !strings.ContainsAny(text[:longLine], "\r\n") {
		return nil, ErrNoTable
	}
	if strings.ContainsAny(text, "\r\x00\u00a0") {
		text = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\x00", "", "\u00a0", " ").Replace(text)
	}
	rest := text
	for line := 1; line <= preamble && rest != ""; line++ {
		first, below, _ := strings.Cut(rest, "\n")
		if ruler, rows, _ := strings.Cut(below, "\n"); isRuler(ruler) && isHeader(strings.Fields(first)) {
			return fromColumns(first, ruler, rows), nil
		}
		for _, delimiter := range ",;\t|" {
			if header, err := newCSV(first, delimiter).Read(); err == nil && len(header) > 1 && isHeader(header) {
				return fromCSV(rest, delimiter, line)
			}
		}
		rest = below
	}
	if e := fromTSV(text); e != nil {
		return e, nil
	}
	if e := printedErrors(text[:min(len(text), longLine)]); e.Errors != nil {
		return e, nil
	}
	return nil, ErrNoTable
}

func isHeader(cells []string) bool {
	return slices.ContainsFunc(cells, func(cell string) bool {
		return slices.Contains([]string{"id", "resourceid", "resourceuri", "resource", "correlationid"}, textio.Key(cell))
	})
}

func isRuler(line string) bool {
	return strings.Contains(line, "--") && strings.Trim(line, "- ") == ""
}

// IsResourceID reports whether s has the form of an Azure resource's ID.
func IsResourceID(s string) bool {
	for _, root := range []string{"/subscriptions/", "/providers/"} {
		if len(s) > len(root) && strings.EqualFold(s[:len(root)], root) {
			return true
		}
	}
	return false
}

func newCSV(text string, delimiter rune) *csv.Reader {
	r := csv.NewReader(strings.NewReader(text))
	r.Comma, r.FieldsPerRecord, r.LazyQuotes = delimiter, -1, true
	r.TrimLeadingSpace = delimiter != '\t'
	return r
}

func fromCSV(text string, delimiter rune, headerLine int) (*Export, error) {
	r := newCSV(text, delimiter)
	header, _ := r.Read() // FromText has read this line
	width := len(header)
	for strings.TrimSpace(header[width-1]) == "" {
		width--
	}
	var rows [][]string
	for {
		cells, err := r.Read()
		if err == io.EOF {
			return fromCells(header, rows), nil
		}
		line := 0
		if err == nil {
			if isFiller(cells) || slices.Equal(cells, header) {
				continue
			}
			line, _ = r.FieldPos(0)
		}
		cut := r.InputOffset() == int64(len(text)) && delimiter != '\t' && strings.Count(text, `"`)%2 == 1
		if err != nil || cut || len(cells) < width || len(cells) > len(header) && !isFiller(cells[len(header):]) {
			return nil, usererr.New("export it again, whole and unedited",
				"the row on line %d is cut short, or does not fit the header", headerLine+line-1)
		}
		rows = append(rows, cells)
	}
}

// isFiller reports whether a row is empty, a rule, or a note in a cell of its own.
func isFiller(cells []string) bool {
	filled := slices.DeleteFunc(slices.Clone(cells), func(cell string) bool { return strings.Trim(cell, " \t-:`\x1a") == "" })
	return len(filled) == 0 || len(filled) == 1 && strings.HasPrefix(filled[0], "#")
}

// fromColumns reads a table whose columns start where the dashes of its ruler do.
func fromColumns(header, ruler, body string) *Export {
	var starts []int
	for i := range len(ruler) {
		if ruler[i] == '-' && (i == 0 || ruler[i-1] == ' ') {
			starts = append(starts, i)
		}
	}
	cut := func(line string) []string {
		runes, cells := []rune(line), make([]string, len(starts))
		for i, start := range slices.Backward(starts) {
			start = min(start, len(runes))
			cells[i], runes = string(runes[start:]), runes[:start]
		}
		return cells
	}
	var rows [][]string
	for line := range strings.Lines(body) {
		if !isFiller([]string{strings.TrimSpace(line)}) {
			rows = append(rows, cut(line))
		}
	}
	return fromCells(cut(header), rows)
}

// fromTSV reads `--output tsv`, which has no header, by guessing each cell's column from its form. A GUID is skipped, since it
// could be either a caller or a correlation ID.
func fromTSV(text string) *Export {
	var rows [][]string
	for line := range strings.Lines(strings.TrimSpace(text)) {
		row := make([]string, 5)
		for cell := range strings.SplitSeq(strings.TrimSpace(line), "\t") {
			if column := guessColumn(cell); column >= 0 && row[column] == "" {
				row[column] = cell
			}
		}
		if row[0] == "" {
			return nil
		}
		if row[2] == "" {
			// Without an operation it is a resource, whose times and status are not an event's.
			row = row[:1]
		}
		rows = append(rows, row)
	}
	if rows == nil {
		return nil
	}
	return fromCells([]string{"resourceId", "time", "operation", "status", "caller"}, rows)
}

func guessColumn(cell string) int {
	lower := strings.ToLower(cell)
	switch {
	case IsResourceID(cell) && !strings.Contains(cell, " "):
		return 0
	case strings.HasSuffix(lower, "/write"), strings.HasSuffix(lower, "/delete"), strings.HasSuffix(lower, "/action"):
		return 2
	case slices.Contains([]string{"started", "accepted", "succeeded", "failed"}, lower):
		return 3
	case strings.Contains(cell, "@"):
		return 4
	}
	if _, err := textio.Time(cell[:min(len(cell), 64)], textio.UnknownOrder); err == nil {
		return 1
	}
	return -1
}

func fromCells(header []string, rows [][]string) *Export {
	e := &Export{Listed: true, Uncounted: []int{len(rows)}}
	for _, cells := range rows {
		var object Object
		for i, cell := range cells[:min(len(cells), len(header))] {
			if cell = strings.TrimSpace(cell); cell != "" {
				object.Add(strings.TrimSpace(header[i]), model.StringValue(cell))
			}
		}
		e.Rows = append(e.Rows, object.Value())
	}
	return e
}

// Unquoted returns the JSON that a string holds, as in a cell or a
// statusMessage. Any other value is returned as it is.
func Unquoted(v model.Value) model.Value {
	if !strings.HasPrefix(string(v), `"{`) && !strings.HasPrefix(string(v), `"[`) {
		return v
	}
	if docs, err := textio.Documents(v.Text()); err == nil && len(docs) == 1 {
		return model.Value(docs[0])
	}
	return v
}
