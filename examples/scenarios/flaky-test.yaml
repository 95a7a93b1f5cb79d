name: a flaky test is tried again
branch: main
rules:
  - match: {step: unit}
    outcomes:
      - {fail: flaky network, duration: 40s}
      - {duration: 35s}
  - match: {capability: build}
    outcomes: [{duration: 1m}]
unmatched: {duration: 20s}
expect:
  run: succeeded
  steps: {unit: succeeded, publish: succeeded}
