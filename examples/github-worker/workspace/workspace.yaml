version: 1
workspace: acme
env: prod
connections:
  github:
    target: worker
    risk: high
    base_url: https://api.github.com
    methods: [GET, POST, PATCH]
    auth: { scheme: bearer, secret: GITHUB_TOKEN }
    headers: { Accept: application/vnd.github+json, X-GitHub-Api-Version: '2022-11-28' }
    worker: { url: 'http://127.0.0.1:9100', signing_key: GITHUB_WORKER_KEY, allow_private: true }
    reviewer: platform-lead
    trust: allow_connector_attested
    tools:
      listBranches:
        description: Lists every branch of a repository, with its latest commit.
        read_only: true
        input:
          required: [owner, repo]
          properties:
            owner: &name { type: string, minLength: 1, maxLength: 100 }
            repo: *name
      getBranch:
        description: Gives the latest commit of a branch.
        read_only: true
        input:
          required: [owner, repo, branch]
          properties:
            owner: *name
            repo: *name
            branch: &branch { type: string, minLength: 1, maxLength: 250 }
      commitFiles:
        description: Adds or replaces text files on an existing branch, in one commit. They become plain files that are not executable.
        input:
          required: [owner, repo, branch, message, files]
          properties:
            owner: *name
            repo: *name
            branch: *branch
            message: { type: string, minLength: 1 }
            files:
              type: array
              minItems: 1
              maxItems: 100
              items:
                type: object
                required: [path, content]
                additionalProperties: false
                properties:
                  path: { type: string, minLength: 1 }
                  content: { type: string }
        effect:
          readback:
            tool: getBranch
            args: "{'owner': args.owner, 'repo': args.repo, 'branch': args.branch}"
          verified_when: readback.body.commit == response.body.commit
agents:
  writer:
    tools: ['github.*']
