// Tools are named one by one, so that Twilio's full document would allow nothing more.
@id("{{name}}-messages")
permit (
  principal in Group::"{{name}}-users",
  action in [
    Action::"{{name}}.listMessages", Action::"{{name}}.getMessage", Action::"{{name}}.sendMessage",
    Action::"{{name}}.listCalls", Action::"{{name}}.getCall", Action::"{{name}}.listNumbers"
  ],
  resource
);

// Messages to costly countries are a common fraud. Put your own country's code here.
@id("{{name}}-abroad")
@approvers("messaging")
forbid (principal, action == Action::"{{name}}.sendMessage", resource)
when { !(context.args.body.To like "+1*") }
unless { context.approved };
