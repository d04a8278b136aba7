name: Apply

on:
  push:
    branches: [main]
  workflow_dispatch:
    inputs:
      break-glass:
        description: A reason to apply despite tftriage's warnings
        default: ""

permissions:
  contents: read
  id-token: write # to sign in to Azure with OIDC

# One apply at a time, and a newer push never cancels one that is under way.
concurrency:
  group: apply
  cancel-in-progress: false

jobs:
  apply:
    runs-on: ubuntu-latest
    environment: production
    env:
      ARM_USE_OIDC: "true"
      ARM_USE_AZUREAD: "true"
      ARM_CLIENT_ID: ${{ vars.AZURE_CLIENT_ID }}
      ARM_TENANT_ID: ${{ vars.AZURE_TENANT_ID }}
      ARM_SUBSCRIPTION_ID: ${{ vars.AZURE_SUBSCRIPTION_ID }}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # a rollback plans the previous commit
      - uses: hashicorp/setup-terraform@v3
        with:
          terraform_version: 1.15.5
          terraform_wrapper: false # the wrapper script does not survive a cancel
      - uses: ./.github/actions/install-tftriage
        with:
          url: ${{ vars.TFTRIAGE_URL }}
          sha256: ${{ vars.TFTRIAGE_SHA256 }}
      - name: Init
        run: terraform init -input=false
      - uses: ./.github/actions/tftriage
        with:
          passphrase: ${{ secrets.TFTRIAGE_PASSPHRASE }}
          break-glass: ${{ inputs.break-glass }}
