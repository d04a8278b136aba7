package ci

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
)

// Level is an annotation's severity.
type Level string

// The levels of an annotation, from the mildest.
const (
	Notice  Level = "notice"
	Warning Level = "warning"
	Error   Level = "error"
)

// Annotation is a line that the pipeline shows on the run's page.
type Annotation struct {
	Level Level
	Text  string
	// File is relative to the repository's root; it may be empty.
	File string
	Line int
}

var (
	githubData     = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	githubProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
	azureData      = strings.NewReplacer("%", "%AZP25", "\r", "%0D", "\n", "%0A")
	azureProperty  = strings.NewReplacer("%", "%AZP25", "\r", "%0D", "\n", "%0A", ";", "%3B", "]", "%5D")
)

// Annotate writes an annotation to the job's log. GitLab has none in its log, and gets nothing.
func (j Job) Annotate(log io.Writer, a Annotation) {
	a.Text, a.File = defused(a.Text), defused(a.File)
	switch {
	case j.Kind == GitHub:
		where := ""
		if a.File != "" {
			where = fmt.Sprintf(",file=%s,line=%d", githubProperty.Replace(a.File), a.Line)
		}
		fmt.Fprintf(Raw(log), "::%s title=tftriage%s::%s\n", a.Level, where, githubData.Replace(a.Text))
	case j.Kind == Azure && a.Level != Notice:
		where := ""
		if a.File != "" {
			where = fmt.Sprintf("sourcepath=%s;linenumber=%d;", azureProperty.Replace(a.File), a.Line)
		}
		fmt.Fprintf(Raw(log), "##vso[task.logissue type=%s;%s]%s\n", a.Level, where, azureData.Replace(a.Text))
	}
}

// Export sets an environment variable for the job's later steps, where the system has a way to.
func (j Job) Export(log io.Writer, name, value string) error {
	if strings.ContainsAny(value, "\r\n") {
		return fmt.Errorf("the value of %s has a line break", name)
	}
	switch j.Kind {
	case GitHub:
		return appendTo(j.env.Get("GITHUB_ENV"), name+"="+value+"\n")
	case Azure:
		fmt.Fprintf(Raw(log), "##vso[task.setvariable variable=%s]%s\n", name, azureData.Replace(value))
	default:
	}
	return nil
}

// Output sets a step's output, which later steps can test.
func (j Job) Output(log io.Writer, name, value string) error {
	if j.Kind == GitHub {
		return appendTo(j.env.Get("GITHUB_OUTPUT"), name+"="+value+"\n")
	}
	return j.Export(log, "TFTRIAGE_"+strings.ToUpper(name), value)
}

// summaryLimit stays under GitHub's 1 MiB for a step, past which it drops the summary.
const summaryLimit = 900 << 10

// Summary adds Markdown to the run's page.
func (j Job) Summary(log io.Writer, markdown string) error {
	if len(markdown) > summaryLimit {
		markdown = markdown[:strings.LastIndexByte(markdown[:summaryLimit], '\n')+1] + "\nThis summary is too long for the page. Run `tftriage report` for all of it.\n"
	}
	switch j.Kind {
	case GitHub:
		return appendTo(j.env.Get("GITHUB_STEP_SUMMARY"), markdown)
	case Azure:
		// The agent reads the file after the step, and empties its temporary folder after the job.
		f, err := os.CreateTemp(j.Temp, "tftriage-*.md")
		if err != nil {
			return err
		}
		f.Close()
		if err := appendTo(f.Name(), markdown); err != nil {
			return err
		}
		fmt.Fprintf(Raw(log), "##vso[task.uploadsummary]%s\n", azureData.Replace(f.Name()))
	default:
	}
	return nil
}

func appendTo(path, text string) error {
	if path == "" {
		return nil
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = f.WriteString(text)
	return errors.Join(err, f.Close())
}
