apiVersion: waveplan/v1
kind: Workflow
metadata:
  name: site
spec:
  variables:
    site: acme-shop
  parameters:
    sha: {description: The commit to ship.}
  secrets:
    cdn: {fromEnv: CDN_TOKEN}
  execution:
    failFast: true
  steps:
    - id: types
      run: [npx, openapi-typescript, "openapi.yaml"]
      reads: [openapi.yaml]
      writes:
        - src/api.ts
        - src/api.d.ts
      cache: true
    - id: test  # both halves
      each: [api, web]
      needs: [types]
      run: |
        npm ci
        npm test
    - id: approve
      needs: [test]
      when: {branch: [main]}
      call: tools.chat:post
      with:
        text: "Shipping ${{ parameters.sha }}."
    - id: deploy
      needs:
        - approve
      run: ./deploy.sh "$SITE"
      env:
        SITE: ${{ variables.site }}
        TOKEN: ${{ secrets.cdn }}
