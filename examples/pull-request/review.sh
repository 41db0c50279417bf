#!/usr/bin/env bash
# Reviews a change: a panel writes the comment, and a council gates the merge.
# usage: review.sh CONFIG BASE HEAD COMMENT_FILE. It exits with 0 only if the merge may go ahead.
set -euo pipefail
config=$1 base=$2 comment=$4
head=$(git rev-parse --verify "$3^{commit}")

# The change is only ever read as text. None of it is checked out or run.
diff=$(git diff --no-color --no-ext-diff --no-textconv "$base...$head")
common=(--config "$config" --file - --max-cost "${COUNCIL_MAX_COST:-2}")

# The comment is advice, so a panel that fails does not decide the gate.
council ask "Review this diff. What could it break? Name each fault's file and line, the worst first." \
  "${common[@]}" <<<"$diff" >"$comment" || echo "The panel gave no review. See the job's log." >"$comment"

council run "Is this diff safe to merge? Block it if a file that matters is shown only as binary." \
  --options merge,block --proceed-on merge --action "{\"tool\": \"merge\", \"args\": {\"commit\": \"$head\"}}" \
  "${common[@]}" <<<"$diff"
