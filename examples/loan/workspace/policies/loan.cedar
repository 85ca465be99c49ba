@id("underwriting")
permit (principal in Group::"underwriting", action, resource);

@id("own-applicant")
forbid (principal, action == Action::"bureau.getReport", resource)
when { context has case && context.args.path.applicant != context.case.scope.applicant };

@id("own-loan")
forbid (principal, action == Action::"bank.createPayout", resource)
when { context has case }
unless {
  context.args.body.applicant == context.case.scope.applicant &&
  context.args.body.amount <= context.case.scope.amount
};

@id("large-loan")
@approvers("credit")
forbid (principal, action == Action::"bank.createPayout", resource)
when { context.args.body.amount > 10000 }
unless { context.approved };
