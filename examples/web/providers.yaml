# yaml-language-server: $schema=../../schemas/providers.schema.json
providers:
  - name: openapi-types
    version: "1"
    capability: run
    description: Generates TypeScript types from an OpenAPI document.
    with:
      required: [document]
      properties:
        document: {type: string, description: The OpenAPI file.}
        out: {type: string, default: src/api.ts, description: The file to generate.}
    effects:
      reads: [{field: document}]
      writes: [{field: out}]

  - name: esbuild
    version: "1"
    capability: build
    description: Bundles TypeScript for the browser.
    with:
      required: [entry]
      properties:
        entry: {type: string, description: The module to start from.}
        outfile: {type: string, default: dist/bundle.js, description: The bundle to write.}
        target: {enum: [es2020, es2022], description: The oldest syntax to emit.}
        external:
          type: array
          items: {type: string}
          description: Packages to leave out of the bundle.
    effects:
      reads: [{glob: "src/**"}]
      writes: [{field: outfile}]

  - name: vitest
    version: "1"
    capability: test
    description: Runs the unit tests.
    with:
      properties:
        threshold:
          type: number
          minimum: 0
          maximum: 100
          description: The least coverage that passes, in percent.
    effects:
      reads: [{tree: src}]
      writes: [{tree: coverage}]

  - name: static-site
    version: "1"
    capability: deploy
    description: Uploads a folder to the CDN, and outputs its URL.
    with:
      required: [site, token]
      properties:
        site: {type: string, pattern: "^[a-z][a-z0-9-]*$", description: The site's name.}
        token: {type: string, x-secret: true, description: The CDN's API token.}
    effects:
      reads: [{tree: dist}]
