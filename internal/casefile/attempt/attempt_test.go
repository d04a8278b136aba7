package attempt_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"filippo.io/age"

	"tftriage/internal/casefile/attempt"
	"tftriage/internal/casefile/bundle"
	"tftriage/internal/model"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

var secrets = []string{attempt.Journal, attempt.Plan, attempt.Errored, "network." + attempt.Errored}

// published returns an evidence folder with one attempt, encrypted with the passphrase "right".
func published(t *testing.T, exitCode int) string {
	t.Helper()
	a := must(attempt.Create(t.TempDir(), model.Context{Commit: "abc", VariablesHash: "s3cret"}, time.Now()))
	for _, name := range append(secrets, "command.json") {
		check(t, os.WriteFile(a.Path(name), []byte("s3cret "+name), 0o600))
	}
	check(t, a.SetExitCode(exitCode))
	recipient := must(age.NewScryptRecipient("right"))
	recipient.SetWorkFactor(2)
	evidence := t.TempDir()
	check(t, a.Publish(filepath.Join(evidence, "artifact-1"), []age.Recipient{recipient}))
	return evidence
}

func keys(passphrase string) bundle.Keys {
	return bundle.Keys{Passphrase: func(string) (string, error) { return passphrase, nil }}
}

func TestPublishedSecretsAreEncryptedAndComeBack(t *testing.T) {
	evidence := published(t, 1)
	for _, path := range must(filepath.Glob(filepath.Join(evidence, "*/*/*"))) {
		if strings.Contains(string(must(os.ReadFile(path))), "s3cret") {
			t.Errorf("%s holds a secret in clear", path)
		}
	}
	// A later job's artifact holds the same attempt again.
	check(t, os.CopyFS(filepath.Join(evidence, "artifact-2"), os.DirFS(filepath.Join(evidence, "artifact-1"))))
	restored := must(attempt.Restore(must(attempt.List(evidence, "missing")), t.TempDir(), keys("right")))
	if len(restored) != 1 || restored[0].Context.Commit != "abc" || restored[0].Succeeded() {
		t.Fatalf("got %+v", restored)
	}
	for _, name := range secrets {
		if got, _ := os.ReadFile(restored[0].File(name)); string(got) != "s3cret "+name {
			t.Errorf("%s came back as %q", name, got)
		}
	}
}

func TestASuccessPublishesNoSecret(t *testing.T) {
	a := must(attempt.List(published(t, 0)))[0]
	var names []string
	for _, entry := range must(os.ReadDir(a.Dir)) {
		names = append(names, entry.Name())
	}
	if !a.Succeeded() || !slices.Equal(names, []string{attempt.Context, attempt.ExitCode}) {
		t.Errorf("got %q", names)
	}
}

func TestAWrongPassphraseStillGivesTheContext(t *testing.T) {
	restored, err := attempt.Restore(must(attempt.List(published(t, 1))), t.TempDir(), keys("wrong"))
	if err == nil || len(restored) != 1 || restored[0].File(attempt.Context) == "" || restored[0].File(attempt.Journal) != "" {
		t.Errorf("got %+v, %v", restored, err)
	}
}

func TestDamagedEvidenceIsAnError(t *testing.T) {
	evidence := published(t, 1)
	a := must(attempt.List(evidence))[0]
	check(t, os.Truncate(a.Path(attempt.Journal+".age"), 190))
	if _, err := attempt.Restore([]attempt.Attempt{a}, t.TempDir(), keys("right")); err == nil {
		t.Error("a journal that is cut short was restored")
	}
	check(t, os.Remove(a.Path(attempt.Context)))
	if _, err := attempt.List(evidence); err == nil {
		t.Error("an attempt without its context was passed over")
	}
}

func TestAttemptsThatStartTogetherGetTheirOwnFolders(t *testing.T) {
	root, now := t.TempDir(), time.Now()
	must(attempt.Create(root, model.Context{Folder: "a"}, now))
	must(attempt.Create(root, model.Context{Folder: "b"}, now))
	if all := must(attempt.List(root)); len(all) != 2 || all[0].Context.Folder != "a" || all[1].Context.Folder != "b" {
		t.Errorf("got %+v", all)
	}
}
