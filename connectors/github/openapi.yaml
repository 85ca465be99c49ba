# A small part of GitHub's REST API. Paths, names and operationIds are those of GitHub's own document.
openapi: 3.1.0
info: { title: GitHub issues and pull requests, version: "1" }
servers: [{ url: "https://api.github.com" }]
paths:
  /search/issues:
    get:
      operationId: search/issues-and-pull-requests
      summary: Search issues and pull requests.
      parameters:
        - { name: q, in: query, required: true, schema: { type: string }, description: "Words and qualifiers, such as: crash repo:acme/app is:issue is:open" }
        - $ref: "#/components/parameters/size"
        - $ref: "#/components/parameters/page"
      responses: { "200": { description: A page of them under items. } }
  /repos/{owner}/{repo}:
    get:
      operationId: repos/get
      summary: Read a repository.
      parameters:
        - $ref: "#/components/parameters/owner"
        - $ref: "#/components/parameters/repo"
      responses: { "200": { description: The repository. } }
  /repos/{owner}/{repo}/contents/{path}:
    get:
      operationId: repos/get-content
      summary: Read a file in base64, or list a folder.
      parameters:
        - $ref: "#/components/parameters/owner"
        - $ref: "#/components/parameters/repo"
        - { name: path, in: path, required: true, schema: { type: string } }
        - { name: ref, in: query, schema: { type: string }, description: "A branch, tag or commit." }
      responses: { "200": { description: The file or the list. } }
  /repos/{owner}/{repo}/issues:
    get:
      operationId: issues/list-for-repo
      summary: List issues. Pull requests are among them, marked by pull_request.
      parameters:
        - $ref: "#/components/parameters/owner"
        - $ref: "#/components/parameters/repo"
        - $ref: "#/components/parameters/state"
        - { name: labels, in: query, schema: { type: string }, description: "Names with commas between." }
        - { name: assignee, in: query, schema: { type: string } }
        - $ref: "#/components/parameters/size"
        - $ref: "#/components/parameters/page"
      responses: { "200": { description: A page of them. } }
    post:
      operationId: issues/create
      summary: Open an issue.
      parameters:
        - $ref: "#/components/parameters/owner"
        - $ref: "#/components/parameters/repo"
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [title]
              properties:
                title: { type: string }
                body: { type: string, description: "Markdown." }
                labels: { type: array, items: { type: string } }
                assignees: { type: array, items: { type: string } }
      responses: { "201": { description: The issue. } }
  /repos/{owner}/{repo}/issues/{issue_number}:
    get:
      operationId: issues/get
      summary: Read an issue.
      parameters:
        - $ref: "#/components/parameters/owner"
        - $ref: "#/components/parameters/repo"
        - $ref: "#/components/parameters/issue"
      responses: { "200": { description: The issue. } }
    patch:
      operationId: issues/update
      summary: Edit, close or reopen an issue. A list replaces the one before.
      parameters:
        - $ref: "#/components/parameters/owner"
        - $ref: "#/components/parameters/repo"
        - $ref: "#/components/parameters/issue"
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                title: { type: string }
                body: { type: string }
                state: { type: string, enum: [open, closed] }
                labels: { type: array, items: { type: string } }
                assignees: { type: array, items: { type: string } }
      responses: { "200": { description: The issue. } }
  /repos/{owner}/{repo}/issues/{issue_number}/comments:
    get:
      operationId: issues/list-comments
      summary: List the comments on an issue or pull request, oldest first.
      parameters:
        - $ref: "#/components/parameters/owner"
        - $ref: "#/components/parameters/repo"
        - $ref: "#/components/parameters/issue"
        - $ref: "#/components/parameters/size"
        - $ref: "#/components/parameters/page"
      responses: { "200": { description: A page of them. } }
    post:
      operationId: issues/create-comment
      summary: Comment on an issue or pull request.
      parameters:
        - $ref: "#/components/parameters/owner"
        - $ref: "#/components/parameters/repo"
        - $ref: "#/components/parameters/issue"
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [body]
              properties:
                body: { type: string, description: "Markdown." }
      responses: { "201": { description: The comment. } }
  /repos/{owner}/{repo}/issues/comments/{comment_id}:
    get:
      operationId: issues/get-comment
      summary: Read a comment.
      parameters:
        - $ref: "#/components/parameters/owner"
        - $ref: "#/components/parameters/repo"
        - { name: comment_id, in: path, required: true, schema: { type: integer } }
      responses: { "200": { description: The comment. } }
  /repos/{owner}/{repo}/pulls:
    get:
      operationId: pulls/list
      summary: List pull requests.
      parameters:
        - $ref: "#/components/parameters/owner"
        - $ref: "#/components/parameters/repo"
        - $ref: "#/components/parameters/state"
        - { name: head, in: query, schema: { type: string }, description: "As owner:branch." }
        - { name: base, in: query, schema: { type: string } }
        - $ref: "#/components/parameters/size"
        - $ref: "#/components/parameters/page"
      responses: { "200": { description: A page of them. } }
    post:
      operationId: pulls/create
      summary: Open a pull request.
      parameters:
        - $ref: "#/components/parameters/owner"
        - $ref: "#/components/parameters/repo"
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [title, head, base]
              properties:
                title: { type: string }
                head: { type: string, description: "The branch with the changes." }
                base: { type: string, description: "The branch that would take them." }
                body: { type: string, description: "Markdown." }
                draft: { type: boolean }
      responses: { "201": { description: The pull request. } }
  /repos/{owner}/{repo}/pulls/{pull_number}:
    get:
      operationId: pulls/get
      summary: Read a pull request.
      parameters:
        - $ref: "#/components/parameters/owner"
        - $ref: "#/components/parameters/repo"
        - $ref: "#/components/parameters/pull"
      responses: { "200": { description: The pull request. } }
  /repos/{owner}/{repo}/pulls/{pull_number}/files:
    get:
      operationId: pulls/list-files
      summary: List the files that a pull request changes, with their patches.
      parameters:
        - $ref: "#/components/parameters/owner"
        - $ref: "#/components/parameters/repo"
        - $ref: "#/components/parameters/pull"
        - $ref: "#/components/parameters/size"
        - $ref: "#/components/parameters/page"
      responses: { "200": { description: A page of them. } }
  /repos/{owner}/{repo}/pulls/{pull_number}/merge:
    put:
      operationId: pulls/merge
      summary: Merge a pull request.
      parameters:
        - $ref: "#/components/parameters/owner"
        - $ref: "#/components/parameters/repo"
        - $ref: "#/components/parameters/pull"
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                sha: { type: string, description: "The commit that was reviewed, from head.sha. If the branch has moved on, nothing is merged." }
                merge_method: { type: string, enum: [merge, squash, rebase] }
                commit_title: { type: string }
                commit_message: { type: string }
      responses: { "200": { description: The new commit. } }
components:
  parameters:
    owner: { name: owner, in: path, required: true, schema: { type: string } }
    repo: { name: repo, in: path, required: true, schema: { type: string } }
    issue: { name: issue_number, in: path, required: true, schema: { type: integer } }
    pull: { name: pull_number, in: path, required: true, schema: { type: integer } }
    state: { name: state, in: query, schema: { type: string, enum: [open, closed, all] } }
    size: { name: per_page, in: query, schema: { type: integer, minimum: 1, maximum: 100 } }
    page: { name: page, in: query, schema: { type: integer, minimum: 1 } }
