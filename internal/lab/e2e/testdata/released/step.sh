#!/usr/bin/env bash
# One step of an apply with triage. Run it in the stack's folder, after init.
#
#   guard    stop a retried job, unless the rerun is safe
#   apply    freeze the context, then apply the saved plan and keep its log
#   triage   after a failure: diagnose, and leave files for the next attempt and for people
#
# TRIAGE_DIR         a folder outside the checkout (required). Keep TRIAGE_DIR/carry between
#                    attempts, and publish TRIAGE_DIR/share.
# TRIAGE_PASSPHRASE  encrypts what is carried, since a plan and a log hold secrets (required)
# TRIAGE_PLAN        the saved plan (default: tfplan)
# TRIAGE_TOOL        terraform (default), tofu or terragrunt
# TRIAGE_BREAK_GLASS a reason to apply despite the warnings of freeze
set -euo pipefail

: "${TRIAGE_DIR:?name a folder outside the checkout}" "${TRIAGE_PASSPHRASE:?set a secret passphrase}"
evidence=$TRIAGE_DIR/evidence
carried=$TRIAGE_DIR/carry/evidence.enc
(umask 077 && mkdir -p "$evidence" "$TRIAGE_DIR/carry" "$TRIAGE_DIR/share")
shopt -s nullglob

cipher() { openssl enc -aes-256-cbc -pbkdf2 -pass env:TRIAGE_PASSPHRASE "$@"; }

# diagnose gives tftriage every attempt's context and log, and the last one's plan.
diagnose() {
	local file args=()
	for file in "$evidence"/*.yaml; do args+=(--context "$file"); done
	for file in "$evidence"/*.log; do args+=(--log "$file"); done
	if [ -f "$evidence/tfplan" ]; then args+=(--plan "$evidence/tfplan"); fi
	tftriage diagnose "$@" ${args[@]+"${args[@]}"}
}

case ${1:-} in
guard)
	if [ -f "$carried" ]; then cipher -d -in "$carried" | tar -xz -C "$evidence"; fi
	diagnose --retry-guard
	;;
apply)
	plan=${TRIAGE_PLAN:-tfplan}
	attempt=$evidence/$(date -u +%Y%m%dT%H%M%SZ)
	variables=$(tftriage freeze --plan "$plan" --output "$attempt.yaml" --strict ${TRIAGE_BREAK_GLASS:+--break-glass "$TRIAGE_BREAK_GLASS"})
	eval "$variables"
	cp "$plan" "$evidence/tfplan"
	touch "$TRIAGE_DIR/applied"
	"${TRIAGE_TOOL:-terraform}" apply -input=false -no-color "$plan" 2>&1 | tee "$attempt.log"
	;;
triage)
	if [ ! -f "$TRIAGE_DIR/applied" ]; then
		echo "This attempt never began its apply, so it has nothing to triage."
		exit 0
	fi
	# First what the next attempt needs: a cancelled job has little time left.
	tar -cz -C "$evidence" . | cipher -out "$carried"
	status=0
	diagnose --case "$TRIAGE_DIR/case" || status=$?
	if [ "$status" = 1 ]; then exit 1; fi
	tftriage bundle "$TRIAGE_DIR/case" -o "$TRIAGE_DIR/share/evidence.tar.gz"
	# The runner is about to go, and with it the only copy of a state that could not be saved.
	if [ -f errored.tfstate ]; then cipher -in errored.tfstate -out "$TRIAGE_DIR/share/errored.tfstate.enc"; fi
	;;
*)
	echo "usage: step.sh guard|apply|triage" >&2
	exit 2
	;;
esac
