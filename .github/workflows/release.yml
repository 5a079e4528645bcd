# Publishes a version's images, its npm package, and its entry in the MCP registry. See CONTRIBUTING.md.
name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+"]

permissions:
  contents: read

concurrency: release

jobs:
  version:
    runs-on: ubuntu-24.04
    timeout-minutes: 5
    steps:
      - uses: actions/checkout@v4
      - run: node scripts/stamp-release.mjs

  ci:
    needs: version
    uses: ./.github/workflows/ci.yml

  # Each on its own kind of machine: the sandboxes' images hold a snapshot of a Node that has run there.
  images:
    needs: ci
    strategy:
      matrix:
        include:
          - { arch: amd64, runner: ubuntu-24.04 }
          - { arch: arm64, runner: ubuntu-24.04-arm }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 30
    permissions:
      contents: read
      packages: write
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - run: npm ci --ignore-scripts && npm run build
      - run: node dist/cli.js images build && docker build --tag berth/gateway .
      - name: Try the images
        run: |
          docker run --rm berth/gateway --version
          node dist/cli.js eval examples/tasks --agent oracle --min-pass 1
      - uses: docker/login-action@v3
        with:
          registry: ghcr.io
          username: ${{ github.actor }}
          password: ${{ github.token }}
      - name: Push them
        env:
          ARCH: ${{ matrix.arch }}
        run: |
          for name in gateway node python; do
            image=ghcr.io/${GITHUB_REPOSITORY,,}/$name:${GITHUB_REF_NAME#v}-$ARCH
            docker tag "berth/$name" "$image"
            docker push "$image"
          done

  tags:
    needs: images
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      packages: write
    steps:
      - uses: docker/login-action@v3
        with:
          registry: ghcr.io
          username: ${{ github.actor }}
          password: ${{ github.token }}
      - name: Join both architectures under one tag
        run: |
          version=${GITHUB_REF_NAME#v}
          for name in gateway node python; do
            image=ghcr.io/${GITHUB_REPOSITORY,,}/$name
            docker buildx imagetools create --tag "$image:$version" --tag "$image:latest" "$image:$version"-{amd64,arm64}
          done

  # After the images, because npm never takes a version twice.
  npm:
    needs: tags
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: read
      id-token: write
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - run: npm ci --ignore-scripts && node scripts/stamp-release.mjs
      - run: |
          registry=$(npm config get registry)
          npm config set "${registry#https:}:_authToken=\${NODE_AUTH_TOKEN}"
          npm publish --provenance --access public
        env:
          # Only until the package has a trusted publisher, which npm tries first.
          NODE_AUTH_TOKEN: ${{ secrets.NPM_TOKEN }}

  mcp-registry:
    needs: npm
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: read
      id-token: write
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: node scripts/stamp-release.mjs
      - name: Wait until npm serves the package, which the registry reads
        run: until npm view --prefer-online "berth-mcp@${GITHUB_REF_NAME#v}" mcpName | grep .; do sleep 15; done
      - name: Get mcp-publisher
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release download --repo modelcontextprotocol/registry --pattern mcp-publisher_linux_amd64.tar.gz --output - | tar -xz mcp-publisher
      - run: ./mcp-publisher login github-oidc && ./mcp-publisher publish
