# This repository's own checks. `make check` runs them all, and `make lint` the step "lint".
apiVersion: waveplan/v1
kind: Workflow
metadata: {name: waveplan}
spec:
  # A tool's version is in the name of its folder in .venv, so an upgrade is a cache miss.
  steps:
    - id: ruff
      run: |
        .venv/bin/ruff check --no-cache
        .venv/bin/ruff format --check --no-cache
      reads:
        - "{bench,examples,scripts,src,tests}/**/*.py"
        - &settings pyproject.toml
        - &tools ".venv/lib/*/site-packages/*.dist-info/METADATA"
      cache: true

    - id: types
      run: [.venv/bin/mypy]
      reads: ["src/**/*.py", *settings, *tools]
      cache: true

    - id: layers
      run: [.venv/bin/lint-imports, --no-cache]
      reads: ["src/**/*.py", *settings, *tools]
      cache: true

    - id: lint
      needs: [ruff, types, layers]
      run: [echo, The linters found nothing.]

    - id: test
      priority: 1 # It takes longest.
      run: [.venv/bin/pytest, -q, -n, auto, --maxprocesses, "4", -p, "no:cacheprovider"]
      reads:
        - "{bench,docs,examples,schemas,scripts,src,tests}/**"
        - "*.{md,yaml}"
        - .pre-commit-hooks.yaml
        - "!**/__pycache__/**"
        - "!examples/site/{.waveplan,dist}/**"
        - *settings
        - *tools
      cache: true
