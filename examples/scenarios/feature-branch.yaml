name: a feature branch does not publish
branch: feature/search
expect:
  run: succeeded
  steps: {publish: skipped}
