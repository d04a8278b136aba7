#!/bin/sh
# Records one plan in three forms with each tool: as text, as -json lines and with `show -json`.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
for tool in terraform tofu; do
	work=$(mktemp -d)
	cd "$work"
	cp "$here/before/main.tf" .
	$tool apply -auto-approve >/dev/null
	$tool taint terraform_data.tainted >/dev/null
	python3 -c '
import json
state = json.load(open("terraform.tfstate"))
instances = next(r for r in state["resources"] if r["name"] == "deposed")["instances"]
instances.append(dict(instances[0], deposed="0a1b2c3d"))
json.dump(state, open("terraform.tfstate", "w"))'
	cp "$here/after/main.tf" .
	$tool plan -replace=terraform_data.requested -out=tfplan >"$here/$tool.txt"
	$tool plan -replace=terraform_data.requested -json >"$here/$tool.jsonl"
	$tool show -json tfplan | python3 -c '
import json, sys
plan = json.load(sys.stdin)
print(json.dumps({key: plan[key] for key in ("format_version", "terraform_version", "resource_changes")}))' >"$here/$tool.json"
	[ $tool = tofu ] || $tool apply -json tfplan >"$here/$tool-apply.jsonl"
	rm -r "$work"
done
