@id("writer-uses-github")
permit (principal == Agent::"writer", action in Action::"call_tool", resource in Connection::"github");

@id("not-on-main")
forbid (principal, action == Action::"github.commitFiles", resource)
when { context.args.branch == "main" };
