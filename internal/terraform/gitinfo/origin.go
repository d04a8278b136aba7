package gitinfo

import (
	"context"
	"fmt"
	"net/url"
	"strings"
)

// Origin returns the URL of the remote "origin" without credentials, and its
// default branch as last fetched. Either is "" where the checkout does not know it.
func (r *Repo) Origin(ctx context.Context) (address, defaultBranch string) {
	address, _ = r.git(ctx, "config", "--get", "remote.origin.url") // a checkout need not have a remote
	if strings.Contains(address, "://") {
		u, err := url.Parse(address)
		if err != nil {
			return "", ""
		}
		if u.Scheme == "ssh" && u.User != nil {
			u.User = url.User(u.User.Username())
		} else {
			u.User = nil // a token can stand in the place of the name
		}
		u.RawQuery = ""
		address = u.String()
	}
	head, _ := r.git(ctx, "symbolic-ref", "--quiet", "refs/remotes/origin/HEAD")
	return address, strings.TrimPrefix(head, "refs/remotes/origin/")
}

// Distance counts the commits that only HEAD has, and those that only the given
// commit has. Both are zero if the checkout lacks that commit.
func (r *Repo) Distance(ctx context.Context, commit string) (ahead, behind int) {
	ahead, behind, _ = r.distance(ctx, commit)
	return ahead, behind
}

func (r *Repo) distance(ctx context.Context, revision string) (ahead, behind int, err error) {
	out, err := r.git(ctx, "rev-list", "--left-right", "--count", "--end-of-options", "HEAD..."+revision, "--")
	if err == nil {
		_, err = fmt.Sscan(out, &ahead, &behind)
	}
	return ahead, behind, err
}
