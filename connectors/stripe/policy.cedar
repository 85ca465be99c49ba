// Tools are named one by one, so that Stripe's full document would allow nothing more.
@id("{{name}}-support")
permit (
  principal in Group::"{{name}}-users",
  action in [
    Action::"{{name}}.listCustomers", Action::"{{name}}.getCustomer",
    Action::"{{name}}.listPayments", Action::"{{name}}.getPayment",
    Action::"{{name}}.listCharges", Action::"{{name}}.getCharge",
    Action::"{{name}}.listInvoices", Action::"{{name}}.getInvoice",
    Action::"{{name}}.listRefunds", Action::"{{name}}.getRefund", Action::"{{name}}.createRefund",
    Action::"{{name}}.listSubscriptions", Action::"{{name}}.getSubscription", Action::"{{name}}.cancelSubscription"
  ],
  resource
);

// In the currency's smallest unit: 5000 is $50.
@id("{{name}}-large-refunds")
@approvers("finance")
forbid (principal, action == Action::"{{name}}.createRefund", resource)
when { context.args.body.amount > 5000 }
unless { context.approved };

@id("{{name}}-cancellations")
@approvers("finance")
forbid (principal, action == Action::"{{name}}.cancelSubscription", resource)
unless { context.approved };
