# Three shards and a merge. Make the job named "gate" the required check.
name: controls
on: [push, pull_request]
permissions:
  contents: read

jobs:
  shard:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false # one red shard must not cancel the others
      matrix:
        shard: [1, 2, 3]
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      # Install your checkers here.
      - id: controls
        uses: OWNER/verdict-gate@v1
        with:
          shard: ${{ matrix.shard }}/3
          jobs: auto
      - if: always() && steps.controls.outputs.results != ''
        uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          # With the attempt in the name, a re-run adds a file, and merge takes the newest.
          name: verdict-gate-${{ matrix.shard }}-attempt-${{ github.run_attempt }}
          path: ${{ steps.controls.outputs.results }}
          if-no-files-found: error

  gate:
    needs: shard
    # Without this, a failed shard would skip the job, and a skipped job satisfies a required check.
    if: always()
    runs-on: ubuntu-latest
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: verdict-gate-*
          path: shards
      - if: always()
        uses: OWNER/verdict-gate@v1
        with:
          merge: shards
      # A re-run that died before its upload leaves the earlier attempt's file in place.
      - name: Require every shard's job to have succeeded
        if: always()
        env:
          RESULT: ${{ needs.shard.result }}
        run: test "$RESULT" = success
