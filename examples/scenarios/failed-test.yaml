name: a failed test must not publish
branch: main
rules:
  - match: {step: unit}
    outcomes:
      - {fail: a broken test, duration: 40s}
unmatched: {duration: 20s}
expect:
  run: failed
  steps: {publish: not-run}
