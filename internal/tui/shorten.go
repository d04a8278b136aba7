package tui

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"tftriage/internal/base/text"
)

// shortener fits a set of addresses to a column so that no two read the same.
type shortener struct {
	labels []string
	// byWidth holds the short form of each label that is too long for a width.
	byWidth map[int]map[string]string
}

// cell returns one of the labels, cut or padded to the width.
func (s *shortener) cell(label string, width int) string {
	short, ok := s.byWidth[width]
	if !ok {
		// A screen uses two widths at most, and a resize passes through many.
		if len(s.byWidth) == 0 || len(s.byWidth) > 4 {
			s.byWidth = map[int]map[string]string{}
		}
		short = shortForms(s.labels, width)
		s.byWidth[width] = short
	}
	if form, ok := short[label]; ok {
		return fit(form, width)
	}
	return cell(label, width)
}

// boilerplate removes the parts that nearly every address has. They are dropped first.
var boilerplate = strings.NewReplacer("module.", "", "azurerm_", "")

func shortForms(labels []string, width int) map[string]string {
	short, taken := map[string]string{}, map[string]bool{}
	var long []string
	alike := map[string][]string{}
	for _, label := range labels {
		safe := text.Line(label)
		if _, seen := short[label]; seen {
			continue
		} else if ansi.StringWidth(safe) <= width {
			taken[safe] = true
			continue
		}
		form := elide(boilerplate.Replace(safe), width)
		short[label], alike[form], long = form, append(alike[form], label), append(long, label)
	}
	for _, group := range alike {
		if len(group) > 1 {
			showDifference(group, short, width)
		}
	}
	// Labels that differ in several distant places can still collide. They get a number.
	repeats := map[string]int{}
	for _, label := range long {
		form := short[label]
		for taken[short[label]] {
			repeats[form]++
			suffix := fmt.Sprintf("~%d", repeats[form]+1)
			short[label] = elide(form, width-len(suffix)) + suffix
		}
		taken[short[label]] = true
	}
	return short
}

// showDifference starts each label of a group shortly before the first place where they differ.
func showDifference(group []string, short map[string]string, width int) {
	compact := func(label string) string { return boilerplate.Replace(text.Line(label)) }
	first := compact(group[0])
	common := len(first)
	for _, label := range group[1:] {
		other, n := compact(label), 0
		for n < common && n < len(other) && other[n] == first[n] {
			n++
		}
		common = n
	}
	start := max(strings.LastIndex(first[:common], ".")+1, common-width/4)
	for start > 0 && start < len(first) && !utf8.RuneStart(first[start]) {
		start--
	}
	for _, label := range group {
		short[label] = "…" + elide(compact(label)[start:], width-1)
	}
}

// elide drops the middle of text that is too wide.
func elide(content string, width int) string {
	size := ansi.StringWidth(content)
	if size <= width {
		return content
	}
	head := ansi.Truncate(content, max(width-1, 0)/2, "")
	room := max(width-1-ansi.StringWidth(head), 0)
	tail := ansi.TruncateLeft(content, size-room, "")
	if ansi.StringWidth(tail) > room { // the cut fell inside a wide character
		tail = ansi.TruncateLeft(content, size-room+1, "")
	}
	return head + "…" + tail
}
