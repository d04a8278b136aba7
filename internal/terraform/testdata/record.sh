#!/bin/sh
# Records the fixtures of one binary from the constructed stack beside this
# script. It needs no network and no cloud: only a mirror that has hashicorp/random.
# Usage: record.sh BINARY PROVIDER-MIRROR OUTPUT-FOLDER
set -eu
tool=$1 mirror=$2
mkdir -p "$3"
out=$(cd "$3" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -R "$(dirname "$0")/stack/." "$work"
cd "$work/before"
export CHECKPOINT_DISABLE=1 TF_IN_AUTOMATION=1

"$tool" init -plugin-dir="$mirror" >/dev/null
"$tool" apply -auto-approve >/dev/null
"$tool" taint terraform_data.tainted >/dev/null
cp fixture.tfstate "$out/state.json"
"$tool" show -json >"$out/state-shown.json"

cp -R ../after/. .
"$tool" init -plugin-dir="$mirror" >/dev/null
plan() {
	name=$1
	shift
	"$tool" plan -out="$out/$name.tfplan" "$@" >/dev/null
	"$tool" show -json "$out/$name.tfplan" >"$out/$name.json"
}
plan refresh -refresh-only
plan target -target=terraform_data.one -target=terraform_data.old_name -target=terraform_data.new_name
plan full
"$tool" apply "$out/full.tfplan" >/dev/null
cp fixture.tfstate "$out/state-after.json"
