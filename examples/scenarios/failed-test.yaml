name: no failed test ever publishes
branch: [develop, main]
failEach: {capability: test}
expect:
  run: failed
  steps: {publish: [not-run, skipped]}
