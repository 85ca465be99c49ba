# A tag such as v0.1.0 builds the package and the image. See docs/gitops.md.
name: release

on:
  push:
    tags: ['v*']

permissions:
  contents: read

jobs:
  package:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with: { persist-credentials: false }
      - uses: actions/setup-node@v4
        with: { node-version: 24 }
      - name: Check that the tag is the package's version
        run: test "$GITHUB_REF_NAME" = "v$(node -p 'require("./package.json").version')"
      - run: sudo apt-get update && sudo apt-get install -y redis-server
      - run: npm ci
      - run: scripts/check-package.sh pack
      - run: npm pack
      - uses: actions/upload-artifact@v4
        with: { name: package, path: counterfoil-*.tgz, if-no-files-found: error }

  image:
    needs: package
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: read
      packages: write
    steps:
      - uses: actions/checkout@v4
        with: { persist-credentials: false }
      - name: Build the image, and make a call through compose
        run: |
          docker compose up --wait
          key=$(docker compose run --rm -T cli keys create support)
          curl --fail-with-body -H "Authorization: Bearer $key" --json '{"arguments":{"path":{"id":"ord_1001"}}}' \
            http://127.0.0.1:8080/v1/tools/shop.getOrder
      - if: failure()
        run: docker compose logs
      - name: Push it
        if: vars.IMAGE_REGISTRY != ''
        env:
          REGISTRY: ${{ vars.IMAGE_REGISTRY }}
          NAME: ${{ vars.IMAGE_NAME || github.repository }}
          REGISTRY_USER: ${{ vars.REGISTRY_USER || github.actor }}
          REGISTRY_PASSWORD: ${{ secrets.REGISTRY_PASSWORD }}
          JOB_TOKEN: ${{ vars.REGISTRY_TAKES_JOB_TOKEN == 'true' && github.token || '' }}
        run: |
          image="$REGISTRY/${NAME,,}:${GITHUB_REF_NAME#v}"
          printf %s "${REGISTRY_PASSWORD:-$JOB_TOKEN}" | docker login "$REGISTRY" --username "$REGISTRY_USER" --password-stdin
          docker tag counterfoil:local "$image"
          docker push "$image"

  publish:
    needs: image
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with: { name: package }
      - run: gh release create "$GITHUB_REF_NAME" counterfoil-*.tgz --verify-tag --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
