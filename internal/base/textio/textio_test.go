package textio

import (
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"tftriage/internal/base/usererr"
)

func TestEveryEncodingGivesTheSameText(t *testing.T) {
	for name, enc := range map[string]encoding.Encoding{
		"UTF-8":    unicode.UTF8,
		"UTF-16LE": unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM),
		"UTF-16BE": unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM),
	} {
		for _, want := range []string{"null", "[]", "╷\n│ Error: Zürich 🌍\r\n" + strings.Repeat("a line\n", 2000)} {
			for _, mark := range []string{"", bom} {
				if mark == "" && name != "UTF-8" {
					continue
				}
				data, _ := enc.NewEncoder().String(mark + want)
				if got := Decode([]byte(data)); got != want {
					t.Errorf("%s, mark %q: Decode gave %.20q", name, mark, got)
				}
				got, err := io.ReadAll(NewReader(iotest.OneByteReader(strings.NewReader(data))))
				if err != nil || string(got) != want {
					t.Errorf("%s, mark %q: NewReader gave %.20q, %v", name, mark, got, err)
				}
			}
		}
	}
}

func TestDecodeReadsWhatAzWritesOnWindows(t *testing.T) {
	ascii := strings.Repeat("plain text\r\n", 500)
	for data, want := range map[string]string{
		ascii + "Z\xfcrich \x80\r\n":    ascii + "Zürich €\r\n",
		"│ Zürich, cut short: \xe2\x94": "│ Zürich, cut short: \ufffd",
		"│ Zürich " + ascii + "\xff.":   "│ Zürich " + ascii + "\ufffd.",
	} {
		if got := Decode([]byte(data)); got != want {
			t.Errorf("got %q, want %q", strings.ReplaceAll(got, ascii, "…"), strings.ReplaceAll(want, ascii, "…"))
		}
	}
}

func TestEncodingsThatNoToolWritesAreRefusedClearly(t *testing.T) {
	for _, enc := range []encoding.Encoding{
		unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM),
		utf32.UTF32(utf32.LittleEndian, utf32.UseBOM), utf32.UTF32(utf32.BigEndian, utf32.UseBOM),
	} {
		data, _ := enc.NewEncoder().Bytes([]byte(doc))
		if _, err := JSON(data); usererr.Hint(err) != "save it as UTF-8" {
			t.Errorf("%v: got %v", enc, err)
		}
	}
}

func TestNewReaderKeepsAReadError(t *testing.T) {
	got, err := io.ReadAll(NewReader(iotest.TimeoutReader(strings.NewReader("short"))))
	if string(got) != "short" || !errors.Is(err, iotest.ErrTimeout) {
		t.Errorf("got %q, %v", got, err)
	}
}

const doc = `{"a": [1, -2.5e3, "\u00e9\n", true, null]}`

var wrapped = map[string]string{
	"clean":            doc,
	"setup-terraform":  "[command]/opt/terraform-bin show -json tfplan\n" + doc + "\n::debug::stdout: " + doc + "\n::debug::exitcode: 0\n",
	"az warning":       "WARNING: This command is in preview\r\n" + doc + "\r\n",
	"prompt":           "$ terraform state pull\n" + doc + "user@host:~$ ",
	"fenced":           "```json\n" + doc + "\n```\n",
	"padded":           doc + "\x1a\x00\x00",
	"echoed":           doc + "\n" + doc,
	"coloured":         "\x1b[0m{\x1b[94m" + doc[1:] + "\x1b[0m",
	"CI timestamps":    "2026-03-14T09:26:53.1234567Z " + doc + "\n",
	"Terragrunt":       "09:26:53.123 STDOUT terraform: " + doc + "\n",
	"bracketed prefix": "[2026-03-14 09:26] start\n[INFO] {ok}\n" + doc,
}

func TestJSONDropsWrappers(t *testing.T) {
	for name, text := range wrapped {
		if got, err := JSON([]byte(text)); got != doc || err != nil {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestJSONRefusesWithoutQuoting(t *testing.T) {
	for text, want := range map[string]string{
		" \n":                                  "it is empty",
		"hunter2":                              "holds no JSON",
		"{\n\"list\": [\n{\"hunter2\": 1}\n":   "cut short",
		"{\"a\": 1,\n \"b\": hunter2}":         "line 2, column 7",
		"  \"hunter2\": [\n{\"a\": 1}\n]}":     "line 1",
		"lost start\n{\"hunter2\": 1},\n{}\n]": "line 2",
		`{"hunter2": 1}` + "\n" + `{"b": 2}`:   "2 JSON documents",
		`{"hunter2": 1}` + "\n" + `{"b":`:      "cut short",
		"[" + strings.Repeat("{},", 20) + `{"a":` + strings.Repeat("[", 499) + strings.Repeat("]", 499) + "}]": "more than 500 deep",
		"[" + strings.Repeat("{},", 20) + `{"a":tru}]`:                                                         "not valid at line 1",
		strings.Repeat("[", 10_000_000):                                                                        "more than 500 deep",
		strings.Repeat(`{"hunter2":`, 501) + "":                                                                "more than 500 deep",
	} {
		_, err := JSON([]byte(text))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") || usererr.Hint(err) == "" {
			t.Errorf("%.30q: got %v, want %q and a hint", text, err, want)
		}
	}
	if _, err := JSON([]byte(strings.Repeat("[", MaxDepth) + strings.Repeat("]", MaxDepth))); err != nil {
		t.Errorf("at the limit: %v", err)
	}
}

func TestTrailingCommas(t *testing.T) {
	if got, err := JSON([]byte(`{"a": [",]", 1, ],}`)); got != `{"a": [",]", 1  ] }` {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestKeys(t *testing.T) {
	got := slices.Collect(Keys(`{ "a" : {"x": "}"}, "b":[1], "c":null }`))
	if !slices.Equal(got, []string{"a", "b", "c"}) {
		t.Errorf("got %q", got)
	}
}

func TestTimeSpellings(t *testing.T) {
	want := time.Date(2026, 3, 14, 21, 26, 53, 0, time.UTC)
	for _, s := range []string{
		"2026-03-14T21:26:53Z", "2026-03-14t21:26:53z", "2026-03-14 21:26:53", "2026-03-14T21:26:53.0000000+00:00",
		"2026-03-14 22:26:53+0100", "2026-03-14 16:26:53 -05", "2026-03-14 21:26:53 UTC", "2026-03-14 21:26:53 +0000 UTC",
		"2026-03-15 02:56:53 UTC+5:30", "2026/03/14 21:26:53", "20260314T212653Z", "1773523613", "1773523613000", "/Date(1773523613000)/",
		"Sat Mar 14 21:26:53 UTC 2026", "Sat Mar 14 09:26:53 PM UTC 2026", "Sat, 14 Mar 2026 21:26:53 GMT", "March 14, 2026 at 9:26:53 pm",
		"Sat Mar 14 2026 22:26:53 GMT+0100 (Central European Standard Time)", "3/14/2026, 9:26:53.000 PM", "14/03/2026 21:26:53",
		"14.03.2026 21:26:53", "14-Mar-2026 21:26:53", "Saturday, March 14, 2026 9:26:53\u202fPM",
	} {
		if got, err := Time(s, UnknownOrder); err != nil || !got.Equal(want) {
			t.Errorf("%q: got %v, %v", s, got, err)
		}
	}
}

func TestTimeRefusesToGuess(t *testing.T) {
	for s, want := range map[string]error{
		"03/04/2026 10:00": ErrAmbiguousDate, "2026-03-14 10:00 IST": ErrAmbiguousZone, "Sat Mar 14 21:26:53 CST 2026": ErrAmbiguousZone,
		"2026-03-14": ErrNotTime, "10:00": ErrNotTime, "2026-02-30 10:00": ErrNotTime, "2026-03-14 25:00": ErrNotTime, "": ErrNotTime,
	} {
		if _, err := Time(s, UnknownOrder); !errors.Is(err, want) {
			t.Errorf("%q: got %v, want %v", s, err, want)
		}
	}
	for order, month := range map[DateOrder]time.Month{MonthFirst: time.March, DayFirst: time.April} {
		if got, _ := Time("03/04/2026 12:00 AM", order); got.Month() != month || got.Hour() != 0 {
			t.Errorf("order %d: got %v", order, got)
		}
	}
}

func FuzzJSON(f *testing.F) {
	for _, text := range wrapped {
		f.Add([]byte(text))
	}
	f.Add([]byte("\xff\xfe[\x00]\x00"))
	f.Add([]byte(`{"a":01}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		got, err := JSON(data)
		if err == nil && (!json.Valid([]byte(got)) || !utf8.ValidString(got)) {
			t.Errorf("accepted %q", got)
		}
		text := strings.TrimSpace(string(data))
		if end, err := scan(text); !errors.Is(err, ErrTooDeep) && (err == nil && end == len(text)) != json.Valid([]byte(text)) {
			t.Errorf("scan and encoding/json disagree on %q", text)
		}
	})
}

func FuzzTime(f *testing.F) {
	f.Add("Sat Mar 14 2026 22:26:53 GMT+0100 (CET)")
	f.Add("3/14/2026, 9:26:53.000 PM")
	f.Fuzz(func(t *testing.T, s string) {
		if got, err := Time(s, UnknownOrder); err == nil && got.Location() != time.UTC {
			t.Errorf("%q is not in UTC", s)
		}
	})
}
