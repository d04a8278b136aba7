# A steps template that plans and applies one stack. A cancelled apply saves its state and releases
# its lock, a failed one is diagnosed in the run's summary, and a retry runs only if it is safe.
#
#   steps:
#     - checkout: self
#       fetchDepth: 0
#     - template: azure-pipelines/apply-with-triage.yml
#       parameters:
#         serviceConnectionId: $(SERVICE_CONNECTION_ID)
#
# Terraform and tftriage must be on PATH. The job needs the variables ARM_CLIENT_ID, ARM_TENANT_ID
# and ARM_SUBSCRIPTION_ID, and the secret TFTRIAGE_PASSPHRASE. The service connection must use workload
# identity federation. Some task of the job, such as AzureCLI@2, must name it, to authorise it.
parameters:
  - name: serviceConnectionId
    type: string
  - name: workingDirectory
    type: string
    default: $(Build.SourcesDirectory)
  - name: name
    type: string
    default: stack
  - name: tool
    type: string
    default: terraform
  - name: breakGlass
    type: string
    default: ""

steps:
  - task: DownloadPipelineArtifact@2
    displayName: Restore the evidence of earlier attempts
    condition: and(succeeded(), or(ne(variables['System.JobAttempt'], '1'), ne(variables['System.StageAttempt'], '1')))
    inputs:
      itemPattern: tftriage-${{ parameters.name }}-*/**
      targetPath: $(Agent.TempDirectory)/evidence/${{ parameters.name }}

  # The Bash task passes a cancel on to its script, and exec makes tftriage that script.
  # The AzureCLI task does not pass it on, so do not apply in one.
  - bash: |
      set -euo pipefail
      mkdir -p "$EVIDENCE"
      "$TOOL" init -input=false
      "$TOOL" plan -input=false -out=tfplan
      exec tftriage run --strict --evidence "$EVIDENCE" ${BREAK_GLASS:+--break-glass "$BREAK_GLASS"} -- "$TOOL" apply -input=false tfplan
    displayName: Plan and apply
    workingDirectory: ${{ parameters.workingDirectory }}
    env:
      ARM_USE_OIDC: "true"
      ARM_USE_AZUREAD: "true"
      ARM_ADO_PIPELINE_SERVICE_CONNECTION_ID: ${{ parameters.serviceConnectionId }}
      SYSTEM_ACCESSTOKEN: $(System.AccessToken)
      TOOL: ${{ parameters.tool }}
      EVIDENCE: $(Agent.TempDirectory)/evidence/${{ parameters.name }}
      BREAK_GLASS: ${{ parameters.breakGlass }}
      TFTRIAGE_PASSPHRASE: $(TFTRIAGE_PASSPHRASE)

  - bash: tftriage run --finish
    displayName: Diagnose a cancelled apply
    condition: always()
    env:
      ARM_USE_OIDC: "true"
      ARM_USE_AZUREAD: "true"
      ARM_ADO_PIPELINE_SERVICE_CONNECTION_ID: ${{ parameters.serviceConnectionId }}
      SYSTEM_ACCESSTOKEN: $(System.AccessToken)
      TFTRIAGE_PASSPHRASE: $(TFTRIAGE_PASSPHRASE)

  - task: PublishPipelineArtifact@1
    displayName: Attach the evidence
    condition: always()
    inputs:
      targetPath: $(Agent.TempDirectory)/evidence/${{ parameters.name }}
      artifact: tftriage-${{ parameters.name }}-$(System.StageAttempt)-$(System.JobAttempt)
