package standin

const lockType = "Microsoft.Authorization/locks"

// listLocks includes the locks that the scope inherits, and those on what lies in it.
func (l *Lab) listLocks(c *call) response {
	scope := parseID(c.path + "/any").parent
	if !l.exists(scope) {
		return l.notFound(parseID(scope))
	}
	return page(l, c, l.world.where(func(r *Resource) bool {
		id := parseID(r.ID)
		return id.is(lockType) && (within(scope, id.parent) || within(id.parent, scope))
	}), 100, l.view)
}
