name: Apply with triage
description: >-
  Plan and apply an initialised Terraform stack. A failed apply is diagnosed in the job's summary,
  and a retried job is stopped unless the rerun is safe. tftriage and Terraform must be on PATH.

inputs:
  working-directory:
    description: The stack's folder.
    default: .
  passphrase:
    description: A secret that encrypts the plan and the log while they wait for the next attempt.
    required: true
  name:
    description: Tells apart the stacks of one workflow run.
    default: stack
  tool:
    description: terraform, tofu or terragrunt.
    default: terraform
  break-glass:
    description: A reason to apply despite the warnings of freeze. It shows in every later report.
    default: ""

outputs:
  verdict:
    description: After a failed apply, one of rerun, import, rollback, escalate and wait.
    value: ${{ steps.triage.outputs.verdict }}

runs:
  using: composite
  steps:
    - name: Fetch the earlier attempt's evidence
      if: github.run_attempt != '1'
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/tftriage/${{ inputs.name }}/carry
        key: tftriage-${{ inputs.name }}-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: tftriage-${{ inputs.name }}-${{ github.run_id }}-

    - name: Guard the retry
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        TRIAGE_DIR: ${{ runner.temp }}/tftriage/${{ inputs.name }}
        TRIAGE_PASSPHRASE: ${{ inputs.passphrase }}
      run: bash "$GITHUB_ACTION_PATH/step.sh" guard

    - name: Plan
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        TRIAGE_TOOL: ${{ inputs.tool }}
      run: |
        "$TRIAGE_TOOL" plan -input=false -out=tfplan

    - name: Freeze and apply
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        TRIAGE_DIR: ${{ runner.temp }}/tftriage/${{ inputs.name }}
        TRIAGE_PASSPHRASE: ${{ inputs.passphrase }}
        TRIAGE_TOOL: ${{ inputs.tool }}
        TRIAGE_BREAK_GLASS: ${{ inputs.break-glass }}
      run: bash "$GITHUB_ACTION_PATH/step.sh" apply

    - name: Triage
      id: triage
      if: failure() || cancelled()
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        TRIAGE_DIR: ${{ runner.temp }}/tftriage/${{ inputs.name }}
        TRIAGE_PASSPHRASE: ${{ inputs.passphrase }}
      run: bash "$GITHUB_ACTION_PATH/step.sh" triage

    - name: Keep the evidence for the next attempt
      if: failure() || cancelled()
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/tftriage/${{ inputs.name }}/carry
        key: tftriage-${{ inputs.name }}-${{ github.run_id }}-${{ github.run_attempt }}

    - name: Attach the bundle
      if: failure() || cancelled()
      uses: actions/upload-artifact@v4
      with:
        name: tftriage-${{ inputs.name }}-${{ github.run_attempt }}
        path: ${{ runner.temp }}/tftriage/${{ inputs.name }}/share
        if-no-files-found: ignore
        retention-days: 14
