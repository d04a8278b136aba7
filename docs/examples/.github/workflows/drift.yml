name: Drift

on:
  schedule:
    - cron: "17 5 * * 1-5"
  workflow_dispatch:

permissions:
  contents: read
  id-token: write # to sign in to Azure with OIDC
  issues: write

jobs:
  drift:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        stack: [stacks/network, stacks/app]
    env:
      ARM_USE_OIDC: "true"
      ARM_USE_AZUREAD: "true"
      ARM_CLIENT_ID: ${{ vars.AZURE_READER_CLIENT_ID }}
      ARM_TENANT_ID: ${{ vars.AZURE_TENANT_ID }}
      ARM_SUBSCRIPTION_ID: ${{ vars.AZURE_SUBSCRIPTION_ID }}
      STACK: ${{ matrix.stack }}
    steps:
      - uses: actions/checkout@v4
      - uses: hashicorp/setup-terraform@v3
        with:
          terraform_version: 1.15.5
          terraform_wrapper: false
      - uses: ./.github/actions/install-tftriage
        with:
          url: ${{ vars.TFTRIAGE_URL }}
          sha256: ${{ vars.TFTRIAGE_SHA256 }}
      - name: Init
        run: terraform -chdir="$STACK" init -input=false
      - name: Look for drift
        id: drift
        env:
          APPLY_IDENTITY: ${{ vars.AZURE_CLIENT_ID }}
          TFTRIAGE_WEBHOOK: ${{ secrets.DRIFT_WEBHOOK }}
        run: |
          status=0
          tftriage drift "$STACK" --pipeline-identity "$APPLY_IDENTITY" --markdown > "$RUNNER_TEMP/drift.md" || status=$?
          echo "status=$status" >> "$GITHUB_OUTPUT"
          [ "$status" = 0 ] || [ "$status" = 2 ]
      - name: Open or update the issue
        if: steps.drift.outputs.status == '2'
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          export TITLE="Drift in $STACK"
          number=$(gh issue list --search "\"$TITLE\" in:title" --json number,title --jq 'map(select(.title == env.TITLE))[0].number // empty')
          if [ -n "$number" ]; then
            gh issue edit "$number" --body-file "$RUNNER_TEMP/drift.md"
          else
            gh issue create --title "$TITLE" --body-file "$RUNNER_TEMP/drift.md"
          fi
