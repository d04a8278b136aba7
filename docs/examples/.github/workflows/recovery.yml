# Runs on a pull request that follows the steps of `tftriage diagnose --apply-in ci`. It runs the
# recovery script once a person has approved it, and then checks the new plan against the diagnosis.
# Make the job `check` a required status check. After the merge, apply.yml applies as usual.
name: Recovery

on: pull_request

permissions:
  contents: read

env:
  ARM_USE_OIDC: "true"
  ARM_USE_AZUREAD: "true"
  ARM_TENANT_ID: ${{ vars.AZURE_TENANT_ID }}
  ARM_SUBSCRIPTION_ID: ${{ vars.AZURE_SUBSCRIPTION_ID }}

jobs:
  # On any other pull request, this job finds nothing and the others are skipped.
  find:
    runs-on: ubuntu-latest
    outputs:
      stack: ${{ steps.find.outputs.stack }}
      script: ${{ steps.find.outputs.script }}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2
      - name: Find the stack that this pull request recovers
        id: find
        run: |
          mapfile -d '' files < <(git diff -z --name-only --no-renames --diff-filter=AM HEAD^ HEAD -- '*tftriage-recovery/recovery.json')
          if [ "${#files[@]}" -gt 1 ]; then echo "Recover one stack in each pull request."; exit 1; fi
          if [ "${#files[@]}" = 0 ]; then exit 0; fi
          stack=$(dirname "$(dirname "${files[0]}")")
          echo "stack=$stack" >> "$GITHUB_OUTPUT"
          if [ -f "$stack/tftriage-recovery/recover.sh" ]; then echo "script=true" >> "$GITHUB_OUTPUT"; fi

  # The script unlocks, untaints, deletes or pushes a state. Give the environment required
  # reviewers, who read recover.sh in the pull request before they approve this job.
  script:
    needs: find
    if: needs.find.outputs.script == 'true'
    runs-on: ubuntu-latest
    environment: production-recovery
    concurrency: apply # never at the same time as an apply
    permissions:
      contents: read
      actions: read
      id-token: write
    env:
      ARM_CLIENT_ID: ${{ vars.AZURE_CLIENT_ID }}
      STACK: ${{ needs.find.outputs.stack }}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: hashicorp/setup-terraform@v3
        with:
          terraform_version: 1.15.5
          terraform_wrapper: false
      - uses: ./.github/actions/install-tftriage
        with:
          url: ${{ vars.TFTRIAGE_URL }}
          sha256: ${{ vars.TFTRIAGE_SHA256 }}
      - uses: azure/login@v2 # the script uses az to read the lock and to delete
        with:
          client-id: ${{ vars.AZURE_CLIENT_ID }}
          tenant-id: ${{ vars.AZURE_TENANT_ID }}
          subscription-id: ${{ vars.AZURE_SUBSCRIPTION_ID }}
      - name: Run the reviewed script
        env:
          GH_TOKEN: ${{ github.token }}
          TFTRIAGE_PASSPHRASE: ${{ secrets.TFTRIAGE_PASSPHRASE }}
        run: |
          cd "$STACK"
          terraform init -input=false
          # A state that the failed run could not save is in that run's encrypted artifact.
          if grep -q errored.tfstate tftriage-recovery/recover.sh; then
            tftriage collect "$(jq -r .run tftriage-recovery/recovery.json)" --quick --case "$RUNNER_TEMP/case"
            cp "$RUNNER_TEMP/case/round-1/errored.tfstate" .
          fi
          sh tftriage-recovery/recover.sh

  # This job only reads. It also runs if the script did not: after a later push, the script
  # stops because its work is done, and if its work is not done, the check fails.
  check:
    needs: [find, script]
    if: ${{ !cancelled() && (needs.find.result != 'success' || needs.find.outputs.stack != '') }}
    runs-on: ubuntu-latest
    permissions:
      contents: read
      actions: read # to read the failed run's log and artifacts
      id-token: write
    env:
      ARM_CLIENT_ID: ${{ vars.AZURE_READER_CLIENT_ID }}
      STACK: ${{ needs.find.outputs.stack }}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: hashicorp/setup-terraform@v3
        with:
          terraform_version: 1.15.5
          terraform_wrapper: false
      - uses: ./.github/actions/install-tftriage
        with:
          url: ${{ vars.TFTRIAGE_URL }}
          sha256: ${{ vars.TFTRIAGE_SHA256 }}
      - name: Check the new plan against the diagnosis
        env:
          GH_TOKEN: ${{ github.token }}
          TFTRIAGE_PASSPHRASE: ${{ secrets.TFTRIAGE_PASSPHRASE }}
        run: |
          cd "${STACK:?the job find failed}"
          terraform init -input=false
          terraform plan -input=false -lock=false -out="$RUNNER_TEMP/recovery.tfplan"
          tftriage check --run "$(jq -r .run tftriage-recovery/recovery.json)" --plan "$RUNNER_TEMP/recovery.tfplan"
