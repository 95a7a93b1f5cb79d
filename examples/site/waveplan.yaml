# Builds a small site. It needs only Python and sh: `waveplan run examples/site/waveplan.yaml`
apiVersion: waveplan/v1
kind: Workflow
metadata: {name: site}
spec:
  parameters:
    stage: {default: staging, options: [staging, production]}
  steps:
    - id: page
      each: [index, about]
      call: pages:render
      with: {source: "pages/${{ each }}.txt", target: "dist/${{ each }}.html"}
      reads: ["pages/${{ each }}.txt"]
      writes: ["dist/${{ each }}.html"]
      cache: true

    - id: links # goes after the pages, since it reads what they write
      call: pages:check_links
      with: {folder: dist}
      reads: ["dist/*.html"]
      cache: true

    - id: count
      run: ls dist | grep -c html > "$WAVEPLAN_OUTPUT"
      reads: ["dist/*.html"]
      cache: true

    - id: announce
      needs: [links, count]
      run: [echo, "${{ steps.count.output }} pages are ready for ${{ parameters.stage }}"]
