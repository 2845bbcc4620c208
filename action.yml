name: probe
description: Installs probe, keeps its cache between runs, and runs a command

inputs:
  args:
    description: The arguments of probe, with quotes as in a shell. Nothing in them is expanded. If empty, probe is only put on PATH
    default: run --layer b --install-tools
  working-directory:
    description: The folder to run it in
    default: .
  archive:
    description: >-
      The URL or path of a release archive for this runner, with its .sha256 file beside it.
      Without one, probe is built from this action's source, once for each version of the action
    default: ""
  cache-key:
    description: Keeps apart the caches of jobs that do different work, such as those of a matrix
    default: ${{ github.job }}

runs:
  using: composite
  steps:
    - id: version
      name: Identify the version
      shell: bash
      env:
        ARCHIVE: ${{ inputs.archive }}
      run: bash "$GITHUB_ACTION_PATH/tools/action/identify"
    - id: program
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/probe/bin
        key: probe-program-${{ runner.os }}-${{ runner.arch }}-${{ steps.version.outputs.id }}
    - if: steps.program.outputs.cache-hit != 'true'
      name: Install probe
      shell: bash
      env:
        ARCHIVE: ${{ inputs.archive }}
      run: bash "$GITHUB_ACTION_PATH/tools/action/install"
    - if: steps.program.outputs.cache-hit != 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/probe/bin
        key: ${{ steps.program.outputs.cache-primary-key }}

    # These hold what --install-tools installs on each system. They change only with the version.
    - uses: actions/cache@v5
      with:
        path: |
          ~/.cache/probe
          ~/Library/Caches/probe
          ~/AppData/Local/probe
        key: probe-tools-${{ runner.os }}-${{ runner.arch }}-${{ steps.version.outputs.id }}-${{ inputs.cache-key }}

    # An entry cannot be overwritten, so each run saves its own, and the next restores the newest.
    # This one is saved when the job has passed, and so has the work of later steps too.
    - id: cache
      uses: actions/cache@v5
      with:
        path: ${{ runner.temp }}/probe/cache
        key: probe-cache-${{ runner.os }}-${{ runner.arch }}-${{ steps.version.outputs.id }}-${{ inputs.cache-key }}-${{ github.sha }}
        restore-keys: probe-cache-${{ runner.os }}-${{ runner.arch }}-${{ steps.version.outputs.id }}-${{ inputs.cache-key }}-
    - name: Run probe
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        ARGUMENTS: ${{ inputs.args }}
      run: bash "$GITHUB_ACTION_PATH/tools/action/run"
    # This one is saved now, since the command or a later step may fail. The run that mends a failure needs the cache most.
    - if: ${{ !cancelled() && inputs.args != '' && steps.cache.outputs.cache-hit != 'true' }}
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/probe/cache
        key: probe-cache-${{ runner.os }}-${{ runner.arch }}-${{ steps.version.outputs.id }}-${{ inputs.cache-key }}-${{ github.sha }}-early
