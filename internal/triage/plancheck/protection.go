package plancheck

import (
	"slices"
	"strconv"
	"strings"

	"tftriage/internal/model"
)

// protectors lists the beginnings of the types, without "azurerm_", that guard other objects.
var protectors = strings.Fields(`
	management_lock backup_protected_ backup_policy_ backup_container_storage_account
	data_protection_backup_instance_ data_protection_backup_policy_ data_protection_resource_guard
	recovery_services_vault_resource_guard_association site_recovery_replicated_vm
	storage_container_immutability_policy storage_object_replication mssql_failover_group
	mssql_managed_instance_failover_group netapp_snapshot_policy netapp_backup_policy
`)

// guarded lists the arguments by which a protector names what it guards.
var guarded = strings.Fields(`
	scope source_vm_id disk_id server_id database_id kubernetes_cluster_id storage_account_id
	source_storage_account_id storage_container_resource_manager_id
`)

// safeguards lists the settings that protect data while they are true.
var safeguards = setOf(`
	purge_protection_enabled soft_delete_enabled versioning_enabled geo_redundant_backup_enabled
	geo_backup_enabled cross_region_restore_enabled rdb_backup_enabled aof_backup_enabled
`)

func isProtector(ch *model.Change) bool {
	name, ok := strings.CutPrefix(ch.Address.Type(), "azurerm_")
	return ok && slices.ContainsFunc(protectors, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// lostProtection returns the locks, backups and safeguards that a plan takes away.
func lostProtection(p *model.Plan) (findings []model.Finding) {
	var byID map[string]*model.Change
	for ch := range changes(p) {
		if ch.Action == model.Update {
			if names := weakened(ch); len(names) > 0 {
				findings = append(findings, finding(ch.Slot, RuleProtectionRemoved, "the plan turns off or shortens %s", strings.Join(names, ", ")))
			}
		}
		// A successor that is made first leaves no gap.
		if !isProtector(ch) || ch.Action != model.Delete && ch.Action != model.Replace {
			continue
		}
		if byID == nil {
			byID = wards(p)
		}
		findings = append(findings, finding(ch.Slot, RuleProtectionRemoved, "the plan would %s%s", deed(ch), exposure(ch, byID)))
	}
	return findings
}

// wards indexes objects by ID. A group or account stands for any data inside it that is destroyed.
func wards(p *model.Plan) map[string]*model.Change {
	byID := map[string]*model.Change{}
	for ch := range changes(p) {
		id := idOf(ch)
		if id == "" || isProtector(ch) {
			continue
		}
		if byID[id] == nil {
			byID[id] = ch
		}
		for ; ch.Action.Destroys() && holdsData(ch) && strings.Contains(id, "/"); id = id[:strings.LastIndex(id, "/")] {
			byID[id] = ch
		}
	}
	return byID
}

func exposure(protector *model.Change, byID map[string]*model.Change) string {
	name := "what it protects"
	for _, argument := range guarded {
		ward := byID[strings.ToLower(protector.Before.Get(argument).Text())]
		if ward != nil && ward.Action.Destroys() {
			return " before it destroys " + ward.Label() + ", which it protects; an apply that stops between the two leaves that unprotected"
		} else if ward != nil {
			name = ward.Label()
			break
		}
	}
	if protector.Action == model.Replace {
		return ", and " + name + " is unprotected until the new one exists"
	}
	return ", which leaves " + name + " unprotected"
}

// weakened names the safeguards that an update turns off, and the retention that it shortens.
func weakened(ch *model.Change) (names []string) {
	for path, before := range ch.Before.Leaves {
		steps := slices.DeleteFunc(strings.Split(path, "."), func(step string) bool { return step == "0" })
		if len(steps) == 0 || steps[0] == "tags" || ch.AfterUnknown.Get(steps[0]).IsTrue() || ch.AfterUnknown.At(path).IsTrue() {
			continue
		}
		after := ch.After.At(path)
		was, _ := strconv.Atoi(string(before)) // anything but a number counts as none
		now, _ := strconv.Atoi(string(after))
		off := safeguards[steps[len(steps)-1]] && before.IsTrue() && !after.IsTrue()
		shorter := strings.Contains(path, "retention") && was > now && now >= 0 && (holdsData(ch) || isProtector(ch))
		if off || shorter {
			names = append(names, strings.Join(steps, "."))
		}
	}
	return names
}
