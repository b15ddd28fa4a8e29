name: verdict-gate
description: Prove that your CI checks still work. It runs clean input and known faults, and a crash never counts as a detection.
branding:
  icon: shield
  color: green

inputs:
  command:
    description: What to do. "run" runs the controls, "audit" or "audit --strict" lists the workflows' checks, "compare" says what the change does to them, "init" tries this job's checks and puts their controls into the summary, and "setup" only puts verdict-gate on PATH.
    default: run
  manifest:
    description: The manifest's path. The default is .github/verdict-gate.toml.
    default: ""
  base:
    description: For compare, the branch or commit to compare with. The default is the base of the pull request, merge group or push.
    default: ""
  working-directory:
    description: Where the controls run. Every other path is relative to it.
    default: ""
  only:
    description: Run only the controls whose id matches. Give one glob on each line.
    default: ""
  jobs:
    description: How many controls run at once, or "auto" for one on each core. The default is 1.
    default: ""
  shard:
    description: Run one shard of the controls, as K/N. K counts from 1.
    default: ""
  if-changed:
    description: If "true", a pull request skips the sweeps unless something in it may bear on them. The checkout needs fetch-depth 2.
    default: ""
  merge:
    description: Run nothing, and join the shard results in these files or folders. Give one path on each line.
    default: ""
  results:
    description: Where to write the results as JSON. The default is a file in the runner's temporary folder.
    default: ""
  junit:
    description: Where to write the results as JUnit XML.
    default: ""
  python:
    description: The Python 3.11+ that runs the gate itself. The default is the first on PATH or in the tool cache.
    default: ""
  matrix:
    description: The running matrix leg, as JSON. Leave it out.
    default: ${{ toJSON(matrix) }}
  inputs:
    description: In a reusable workflow, its inputs as JSON, so that each call runs only its own controls.
    default: ""

outputs:
  passed:
    description: '"true" or "false".'
    value: ${{ steps.gate.outputs.passed }}
  exit-code:
    description: 0 if the gate passed, 3 if a check does not do its job, 1 if the gate could not tell, 2 if an input or the manifest is wrong.
    value: ${{ steps.gate.outputs.exit-code }}
  total:
    description: The number of controls, or of check steps in an audit, of differences in compare, or of their tools in init.
    value: ${{ steps.gate.outputs.total }}
  failed:
    description: The number of those that failed.
    value: ${{ steps.gate.outputs.failed }}
  results:
    description: The results file's path.
    value: ${{ steps.gate.outputs.results }}
  cli:
    description: The path of an executable named verdict-gate, for later steps.
    value: ${{ steps.gate.outputs.cli }}

runs:
  using: composite
  steps:
    - id: gate
      # Alpine has no bash, and Windows no sh.
      shell: ${{ runner.os == 'Windows' && 'bash' || 'sh' }}
      # The runner signals this one process to cancel, so it must become Python.
      run: vg_script="$GITHUB_ACTION_PATH/scripts/action"; . "$vg_script"
      env:
        VERDICT_GATE_COMMAND: ${{ inputs.command }}
        VERDICT_GATE_BASE: ${{ inputs.base }}
        VERDICT_GATE_MANIFEST: ${{ inputs.manifest }}
        VERDICT_GATE_WORKING_DIRECTORY: ${{ inputs.working-directory }}
        VERDICT_GATE_ONLY: ${{ inputs.only }}
        VERDICT_GATE_JOBS: ${{ inputs.jobs }}
        VERDICT_GATE_SHARD: ${{ inputs.shard }}
        VERDICT_GATE_IF_CHANGED: ${{ inputs.if-changed }}
        VERDICT_GATE_MERGE: ${{ inputs.merge }}
        VERDICT_GATE_RESULTS: ${{ inputs.results }}
        VERDICT_GATE_JUNIT: ${{ inputs.junit }}
        VERDICT_GATE_PYTHON: ${{ inputs.python }}
        # With these three and GITHUB_JOB, the gate knows the job and the matrix leg in which it runs.
        VERDICT_GATE_WORKFLOW_FILE: ${{ job.workflow_file_path }}
        VERDICT_GATE_MATRIX: ${{ inputs.matrix }}
        VERDICT_GATE_INPUTS: ${{ inputs.inputs }}
