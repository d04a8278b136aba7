name: Apply with triage
description: >-
  Plan and apply an initialised Terraform stack. A cancelled apply saves its state and releases its
  lock, a failed one is diagnosed in the job's summary, and a retry runs only if it is safe.
  tftriage and Terraform must be on PATH.

inputs:
  working-directory:
    description: The stack's folder.
    default: .
  passphrase:
    description: A secret that encrypts the plan, the journal and any errored.tfstate.
    required: true
  name:
    description: A name for the stack, if one workflow run applies several.
    default: stack
  tool:
    description: terraform, tofu or terragrunt.
    default: terraform
  break-glass:
    description: A reason to apply despite tftriage's warnings. It shows in every later report.
    default: ""

outputs:
  verdict:
    description: After a failed apply, one of rerun, import, rollback, escalate and wait.
    value: ${{ steps.finish.outputs.verdict || steps.apply.outputs.verdict }}

runs:
  using: composite
  steps:
    # A cache, because "Re-run all jobs" hides the artifacts of earlier attempts.
    - name: Restore the evidence of earlier attempts
      if: github.run_attempt != '1'
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/evidence/${{ inputs.name }}
        key: tftriage-${{ inputs.name }}-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: tftriage-${{ inputs.name }}-${{ github.run_id }}-

    - name: Plan
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        TOOL: ${{ inputs.tool }}
      run: |
        "$TOOL" plan -input=false -out=tfplan

    # Without exec, the signals of a cancel would stop at bash.
    - name: Apply
      id: apply
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        TOOL: ${{ inputs.tool }}
        EVIDENCE: ${{ runner.temp }}/evidence/${{ inputs.name }}
        BREAK_GLASS: ${{ inputs.break-glass }}
        TFTRIAGE_PASSPHRASE: ${{ inputs.passphrase }}
      run: |
        exec tftriage run --strict --evidence "$EVIDENCE" ${BREAK_GLASS:+--break-glass "$BREAK_GLASS"} -- "$TOOL" apply -input=false tfplan

    - name: Diagnose a cancelled apply
      id: finish
      if: always()
      shell: bash
      env:
        TFTRIAGE_PASSPHRASE: ${{ inputs.passphrase }}
      run: tftriage run --finish

    - name: Keep the evidence for the next attempt
      if: always()
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/evidence/${{ inputs.name }}
        key: tftriage-${{ inputs.name }}-${{ github.run_id }}-${{ github.run_attempt }}

    - name: Attach the evidence
      if: failure() || cancelled()
      uses: actions/upload-artifact@v4
      with:
        name: tftriage-${{ inputs.name }}-${{ github.run_attempt }}
        path: ${{ runner.temp }}/evidence/${{ inputs.name }}
        if-no-files-found: ignore
        retention-days: 14
