#!/bin/sh
# Runs one test program for `go test -exec`, and reports its folder, what it opened, and a line of each block that it executed.
report=$(mktemp "$PROBE_TEST_REPORTS/go-XXXXXX") || exit
"$@" "-test.coverprofile=$report.blocks" "-test.testlogfile=$report.log"
status=$?
{
  echo "folder $(pwd -P)" &&
    cat "$report.log" &&
    awk 'NR > 1 { file = $0; sub(/:[^:]*$/, "", file); if (!seen[file]++) print "has", file }
         NR > 1 && $NF > 0 { sub(/\.[^.]*\.[^.]*$/, ""); print "ran", $0 }' "$report.blocks" &&
    echo "end of the report"
} >"$report" 2>/dev/null
rm -f "$report.log" "$report.blocks"
exit $status
