# A steps template: plan and apply one stack, diagnose a failure, and guard a retry.
#
#   steps:
#     - checkout: self
#       fetchDepth: 0
#     - template: azure-pipelines/apply-with-triage.yml
#       parameters:
#         serviceConnectionId: $(SERVICE_CONNECTION_ID)
#
# Terraform and tftriage must be on PATH. The job needs the variables ARM_CLIENT_ID, ARM_TENANT_ID
# and ARM_SUBSCRIPTION_ID, and the secret TFTRIAGE_PASSPHRASE. The service connection uses workload
# identity federation, and some task of the job, such as AzureCLI@2, must name it to authorise it.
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
  - name: script
    type: string
    default: $(Build.SourcesDirectory)/.github/actions/tftriage/step.sh

steps:
  - task: DownloadPipelineArtifact@2
    displayName: Fetch the earlier attempts' evidence
    condition: and(succeeded(), or(ne(variables['System.JobAttempt'], '1'), ne(variables['System.StageAttempt'], '1')))
    inputs:
      itemPattern: tftriage-${{ parameters.name }}-carry-*/**
      targetPath: $(Agent.TempDirectory)/tftriage-earlier

  - bash: |
      set -euo pipefail
      "$TRIAGE_TOOL" init -input=false
      mkdir -p "$TRIAGE_DIR/carry" "$EARLIER"
      newest=$(find "$EARLIER" -name evidence.enc | sort -V | tail -n 1)
      if [ -n "$newest" ]; then cp "$newest" "$TRIAGE_DIR/carry/"; fi
      bash "$STEP" guard
      "$TRIAGE_TOOL" plan -input=false -out=tfplan
      bash "$STEP" apply
    displayName: Guard the retry, plan, freeze and apply
    workingDirectory: ${{ parameters.workingDirectory }}
    env:
      ARM_USE_OIDC: "true"
      ARM_USE_AZUREAD: "true"
      ARM_ADO_PIPELINE_SERVICE_CONNECTION_ID: ${{ parameters.serviceConnectionId }}
      SYSTEM_ACCESSTOKEN: $(System.AccessToken)
      STEP: ${{ parameters.script }}
      EARLIER: $(Agent.TempDirectory)/tftriage-earlier
      TRIAGE_DIR: $(Agent.TempDirectory)/tftriage/${{ parameters.name }}
      TRIAGE_PASSPHRASE: $(TFTRIAGE_PASSPHRASE)
      TRIAGE_TOOL: ${{ parameters.tool }}
      TRIAGE_BREAK_GLASS: ${{ parameters.breakGlass }}

  - bash: bash "$STEP" triage
    displayName: Triage
    condition: or(failed(), canceled())
    workingDirectory: ${{ parameters.workingDirectory }}
    env:
      ARM_USE_OIDC: "true"
      ARM_USE_AZUREAD: "true"
      ARM_ADO_PIPELINE_SERVICE_CONNECTION_ID: ${{ parameters.serviceConnectionId }}
      SYSTEM_ACCESSTOKEN: $(System.AccessToken)
      STEP: ${{ parameters.script }}
      TRIAGE_DIR: $(Agent.TempDirectory)/tftriage/${{ parameters.name }}
      TRIAGE_PASSPHRASE: $(TFTRIAGE_PASSPHRASE)

  - ${{ each part in split('carry,share', ',') }}:
      - task: PublishPipelineArtifact@1
        displayName: Keep the files to ${{ part }}
        condition: or(failed(), canceled())
        inputs:
          targetPath: $(Agent.TempDirectory)/tftriage/${{ parameters.name }}/${{ part }}
          artifact: tftriage-${{ parameters.name }}-${{ part }}-$(System.StageAttempt)-$(System.JobAttempt)
