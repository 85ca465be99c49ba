// Tools are named one by one, so that GitHub's full document would allow nothing more.
@id("{{name}}-issues-and-pulls")
permit (
  principal in Group::"{{name}}-users",
  action in [
    Action::"{{name}}.getRepository", Action::"{{name}}.getFile", Action::"{{name}}.searchIssues",
    Action::"{{name}}.listIssues", Action::"{{name}}.getIssue", Action::"{{name}}.createIssue", Action::"{{name}}.updateIssue",
    Action::"{{name}}.listComments", Action::"{{name}}.getComment", Action::"{{name}}.createComment",
    Action::"{{name}}.listPulls", Action::"{{name}}.getPull", Action::"{{name}}.listPullFiles",
    Action::"{{name}}.createPull", Action::"{{name}}.mergePull"
  ],
  resource
);

@id("{{name}}-merges")
@approvers("maintainers")
forbid (principal, action == Action::"{{name}}.mergePull", resource)
unless { context.approved };
