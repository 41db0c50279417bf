# Copy this to .github/workflows/council.yml, and review.sh and your council.config.json to .github/council/.
name: council
on: pull_request
permissions:
  contents: read
  pull-requests: write

jobs:
  review:
    runs-on: ubuntu-latest
    steps:
      # The base, so that a pull request cannot change the script or choose its own reviewers.
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          fetch-depth: 0
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      # COUNCIL_PACKAGE is where your copy of council-ledger is, as npm install takes it: the address of its npm pack file.
      - run: npm install --global "$PACKAGE"
        env:
          PACKAGE: ${{ vars.COUNCIL_PACKAGE }}
      - name: Review
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
          # With a store that outlasts the job, running it again cannot turn a block into a merge.
          COUNCIL_STORE: ${{ secrets.COUNCIL_STORE }}
          HEAD_SHA: ${{ github.event.pull_request.head.sha }}
        run: |
          git fetch origin "$HEAD_SHA"
          # Members' words reach the log, where they must not pass for workflow commands.
          echo "::stop-commands::$(openssl rand -hex 16)"
          .github/council/review.sh .github/council/council.config.json HEAD "$HEAD_SHA" "$RUNNER_TEMP/comment.md"
      - name: Comment
        if: ${{ !cancelled() }}
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: head -c 60000 "$RUNNER_TEMP/comment.md" | gh pr comment "$NUMBER" --body-file -
