target: open_api
risk: high
base_url: https://api.github.com
spec: "{{spec}}"
auth: { scheme: bearer, secret: {{NAME}}_TOKEN }
headers: { X-GitHub-Api-Version: "2022-11-28" }
webhook: { scheme: github, secret: {{NAME}}_WEBHOOK_SECRET }
tools:
  search/issues-and-pull-requests: { name: searchIssues }
  repos/get: { name: getRepository, response: { redact: ["**.temp_clone_token"] } }
  repos/get-content: { name: getFile, response: { redact: [download_url] } }   # a private file's holds a token
  issues/list-for-repo: { name: listIssues }
  issues/get: { name: getIssue }
  issues/list-comments: { name: listComments }
  issues/get-comment: { name: getComment }
  pulls/list: { name: listPulls }
  pulls/get: { name: getPull }
  pulls/list-files: { name: listPullFiles }
  # GitHub's reads can lag behind its writes, so a 404 contradicts nothing.
  issues/create:
    name: createIssue
    dedupe: { by: "args.path.owner + '/' + args.path.repo + ' ' + string(args.body.title)", window: 10m }
    effect:
      readback:
        tool: getIssue
        args: "{'path': {'owner': args.path.owner, 'repo': args.path.repo, 'issue_number': response.body.number}}"
      verified_when: readback.body.id == response.body.id
      webhook:
        match: [{ call: response.body.id, event: event.body.issue.id }]
        verified_when: event.body.action == 'opened'
        window: 1d
  issues/update:
    name: updateIssue
    effect:
      readback: { tool: getIssue, args: "{'path': args.path}" }
      verified_when: >-
        readback.body.updated_at == response.body.updated_at
        && (!has(args.body.state) || readback.body.state == args.body.state)
        && (!has(args.body.title) || readback.body.title == args.body.title)
        && (!has(args.body.body) || readback.body.body == args.body.body)
        && (!has(args.body.labels) || size(readback.body.labels) == size(args.body.labels)
          && readback.body.labels.all(label, label.name in args.body.labels))
        && (!has(args.body.assignees) || size(readback.body.assignees) == size(args.body.assignees)
          && readback.body.assignees.all(user, user.login in args.body.assignees))
      deadline: 1m
  issues/create-comment:
    name: createComment
    effect:
      readback:
        tool: getComment
        args: "{'path': {'owner': args.path.owner, 'repo': args.path.repo, 'comment_id': response.body.id}}"
      verified_when: readback.body.id == response.body.id && readback.body.body == args.body.body
      webhook:
        match: [{ call: response.body.id, event: event.body.comment.id }]
        verified_when: event.body.action == 'created' && event.body.comment.body == args.body.body
        window: 1d
  pulls/create:
    name: createPull
    effect:
      readback:
        tool: getPull
        args: "{'path': {'owner': args.path.owner, 'repo': args.path.repo, 'pull_number': response.body.number}}"
      verified_when: readback.body.id == response.body.id && readback.body.base.ref == args.body.base
      webhook:
        match: [{ call: response.body.id, event: event.body.pull_request.id }]
        verified_when: event.body.action == 'opened' && event.body.pull_request.base.ref == args.body.base
        window: 1d
  pulls/merge:
    name: mergePull
    destructive: true
    require: [body.sha]   # so that an approval is for one commit, and not for whatever is pushed after it
    effect:
      readback: { tool: getPull, args: "{'path': args.path}" }
      verified_when: readback.body.merged && readback.body.merge_commit_sha == response.body.sha
      contradicted_when: readback.body.state == 'closed' && !readback.body.merged
      lookup:
        tool: getPull
        args: "{'path': args.path}"
        found_when: lookup.body.merged && lookup.body.head.sha == args.body.sha
      webhook:
        match: [{ call: response.body.sha, event: event.body.pull_request.merge_commit_sha }]
        verified_when: event.body.action == 'closed' && event.body.pull_request.merged
        window: 1d
