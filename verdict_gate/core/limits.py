"""Every limit on input and on what the gate keeps. docs/limits.md lists them for users."""

KIB = 1024
MIB = 1024 * KIB

MANIFEST_BYTES = 16 * MIB
PROGRAM_TOKENS = 500_000
SOURCE_BYTES = 4 * MIB
CONTROLS = 100_000
REPEATS = 1_000
WORKERS = 256
TIMEOUT_SECONDS = 7 * 24 * 3600
REPORT_BYTES = 128 * MIB
NESTING = 200
SWEPT_FILES = 250_000
GLOB_CHOICES = 1_024
MATCH_CHARS = 64 * KIB
MARGINS = 256
CONSOLE_CASE_CHARS = 12 * MIB

LOG_TAIL_BYTES = 64 * KIB
EVIDENCE_CHARS = 4_000
EVIDENCE_FINDINGS = 20
QUOTE_CHARS = 200
BLIND_FOLDERS = 100
BLIND_NAMES = 50
EXCEPT_ENTRIES = 500

# GitHub discards a step's whole summary above 1 MiB. We stay well below, as GitHub's own masking can lengthen the text.
SUMMARY_BYTES = 1_000_000

# These are GitHub's own limits on a workflow. What an alias repeats counts each time.
WORKFLOW_CHARS = MIB
WORKFLOW_DEPTH = 50
WORKFLOW_NODES = 50_000
WORKFLOW_EXPANDED_CHARS = 10 * MIB
EXPRESSION_CHARS = 21_000
EXPRESSION_DEPTH = 50
EXPRESSION_VALUE_CHARS = 512 * KIB
CALLED_WORKFLOWS = 10
LEGS = 256
# `exclude` may have removed many more than that.
COMBINATIONS = 4_096
