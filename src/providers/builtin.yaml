# The providers that ship with the Shipwright engine, in the format of a team's own catalogue.
# Their constraints use only the keywords that simple_checks.py knows.
providers:
  - name: go
    version: "1"
    capability: build
    description: Compiles a Go module's main package, and outputs that binary alone.
    behaviour:
      input: source
      output: binary
      binaryFields: [binaryName]
      defaultBinary: app
      shellFields: []
    with:
      properties:
        goVersion: &goVersion
          type: string
          description: The Go toolchain's version, such as "1.26".
        binaryName:
          type: string
          description: The name of the binary. Without it, app.

  - name: rust
    version: "1"
    capability: build
    description: Compiles a Rust binary with Cargo, and outputs that binary alone.
    behaviour:
      input: source
      output: binary
      binaryFields: [binaryName, bin, package]
      shellFields: []
    with:
      properties:
        rustVersion: &rustVersion
          type: string
          description: The Rust toolchain's version, such as "1.90.0".
        binaryName:
          type: string
          description: The name of the binary. Without it, bin, package or the crate's name.
        buildMode:
          type: string
          description: Any Cargo profile, such as release.
        manifestPath: &manifestPath
          type: string
          description: The path of Cargo.toml.
        package: &package
          type: string
          description: The package to pick in a Cargo workspace.
        bin:
          type: string
          description: The binary target to build.
        locked: &locked
          type: boolean
          description: Whether to fail if Cargo.lock would change.

  - name: go-test
    version: "1"
    capability: test
    description: Runs a Go module's unit tests.
    behaviour: &readsSource {input: source, shellFields: []}
    with:
      properties:
        coverage: &coverage
          type: integer
          maximum: 100
          description: The least coverage that passes, in percent. 0 or less turns the check off.

  - name: go-build
    version: "1"
    capability: test
    description: Checks that every Go package compiles. It suits a library, which has no binary.
    behaviour: *readsSource
    with:
      properties:
        goVersion: *goVersion

  - name: go-integration-test
    version: "1"
    capability: test
    description: Runs a Go module's integration tests.
    behaviour: {input: source, shellFields: [command]}
    with:
      properties:
        command:
          type: string
          description: The command that runs the tests.
        goVersion: *goVersion

  - name: golangci-lint
    version: "1"
    capability: test
    description: Lints a Go module with golangci-lint.
    behaviour: *readsSource

  - name: govulncheck
    version: "1"
    capability: test
    description: Looks for known vulnerabilities in a Go module.
    behaviour: *readsSource

  - name: rust-test
    version: "1"
    capability: test
    description: Runs a Rust crate's unit tests.
    behaviour: *readsSource
    with:
      properties:
        coverage: *coverage
        <<: &rustTest
          rustVersion: *rustVersion
          manifestPath: *manifestPath
          package: *package
          features:
            type: string
            description: The Cargo features to turn on, as one text with commas.
          allFeatures:
            type: boolean
            description: Whether to turn on every Cargo feature.
          locked: *locked

  - name: rust-integration-test
    version: "1"
    capability: test
    description: Runs a Rust crate's integration tests.
    behaviour: *readsSource
    with:
      properties: *rustTest

  - name: rust-command
    version: "1"
    capability: test
    description: Runs any Cargo command as a check.
    behaviour: *readsSource
    with:
      required: [command]
      properties:
        command:
          <<: &filled
            type: string
            pattern: \S
            patternErrorMessage: must not be blank
          description: The arguments to cargo, such as build.
        rustVersion: *rustVersion
        manifestPath: *manifestPath
        docker:
          type: boolean
          description: Whether the command gets a Docker daemon.
        cacheKey:
          type: string
          description: A name for the build cache that this step uses.

  - name: clippy
    version: "1"
    capability: test
    description: Lints a Rust crate with Clippy.
    behaviour: *readsSource
    with: &rustTool
      properties:
        rustVersion: *rustVersion

  - name: cargo-audit
    version: "1"
    capability: test
    description: Looks for known vulnerabilities in a Rust crate's dependencies.
    behaviour: *readsSource
    with: *rustTool

  - name: container
    version: "1"
    capability: artifact
    description: Puts a Go binary into an image and pushes it. Its output is the image's reference.
    behaviour: &packsBinary
      input: binary
      binaryFields: [binaryName]
      defaultBinary: app
      shellFields: []
    with: &image
      required: [ref]
      dependentRequired:
        creds: [registryUser]
      dependentSchemas:
        creds:
          properties:
            registryUser: *filled
      properties:
        ref:
          <<: *filled
          description: Where to push the image, such as ghcr.io/acme/api:1.2.
        creds:
          type: string
          x-secret: true
          description: The registry's password or token.
        registryUser:
          type: string
          description: The registry's user name. Required when creds is given.
        binaryName:
          type: string
          description: The file to take from the input. Without it, app.

  - name: rust-container
    version: "1"
    capability: artifact
    description: Puts a Rust binary into an image and pushes it. Its output is the image's reference.
    behaviour: *packsBinary
    with: *image

  - name: changelog
    version: "1"
    capability: run
    description: Writes a changelog from the git history.
    behaviour: *readsSource

  - name: go-runtime
    version: "1"
    capability: runtime-inspect
    description: Reports the Go versions that a workspace declares, and any drift between them.
    behaviour: *readsSource
    with:
      properties:
        workspaceRoot: &workspaceRoot
          type: string
          description: The folder of go.work or go.mod.
        expectedVersion:
          type: string
          description: The Go version that the workspace should declare.
        failOnDrift:
          type: boolean
          description: Whether differing versions fail the step.

  - name: go-runtime
    version: "1"
    capability: runtime-upgrade
    description: Moves a workspace to another Go version, and outputs the changed folder.
    behaviour: *readsSource
    with:
      required: [targetVersion]
      properties:
        targetVersion:
          type: string
          pattern: ^[1-9][0-9]*\.(0|[1-9][0-9]*)(\.(0|[1-9][0-9]*))?([a-z]+[0-9]+)?$(?!\n)
          patternErrorMessage: must be a Go version such as 1.27, 1.27.0 or 1.27rc1
          description: The Go version to move to, with no v or go before it.
        workspaceRoot: *workspaceRoot
        tidy:
          type: boolean
          description: Whether to run go mod tidy afterwards.
        allowDowngrade:
          type: boolean
          description: Whether the target may be older than the present version.

  - name: nomad-deploy
    version: "1"
    capability: deploy
    description: Deploys an artifact to Nomad. The engine knows it but does not implement it yet.
    behaviour: {implemented: false, shellFields: []}
    with:
      required: [artifactRef, environment]
      properties:
        artifactRef:
          <<: *filled
          description: What to deploy, usually an artifact step's output.
        environment:
          type: string
          description: The environment to deploy to.
        creds:
          type: string
          x-secret: true
          description: The Nomad token.
        nomadAddr:
          type: string
          description: The Nomad server's address.
        job:
          type: string
          description: The Nomad job.
        jobFile:
          type: string
          description: The path of the job's file.
