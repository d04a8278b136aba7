name: Install tftriage
description: Download a Linux release archive, check it, and put tftriage on PATH.

inputs:
  url:
    description: Where the archive is.
    required: true
  sha256:
    description: The archive's SHA-256.
    required: true

runs:
  using: composite
  steps:
    - name: Install tftriage
      shell: bash
      env:
        URL: ${{ inputs.url }}
        SHA256: ${{ inputs.sha256 }}
      run: |
        mkdir -p "$RUNNER_TEMP/bin" && cd "$RUNNER_TEMP/bin"
        curl -fsSL -o tftriage.tar.gz "$URL"
        echo "$SHA256  tftriage.tar.gz" | sha256sum --check
        tar -xzf tftriage.tar.gz tftriage
        pwd >> "$GITHUB_PATH"
