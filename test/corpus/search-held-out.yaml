# Everyday requests, each with the tools that are right. Model-labelled: a model wrote and labelled them,
# before any search code existed. Search is measured on these and never tuned on them, so do not edit them.
- request: "Refund the customer's last payment, they were charged twice"
  right:
    [
      stripe.PostRefunds,
      stripe.PostChargesChargeRefund,
      stripe.PostChargesChargeRefunds,
      adyen.post-payments-paymentPspReference-refunds,
    ]
- request: 'How much money do we have in Stripe right now?'
  right: [stripe.GetBalance]
- request: "Cancel Maria's subscription"
  right:
    [
      stripe.DeleteSubscriptionsSubscriptionExposedId,
      stripe.DeleteCustomersCustomerSubscriptionsSubscriptionExposedId,
    ]
- request: 'Set up a 20% off coupon for Black Friday'
  right: [stripe.PostCoupons]
- request: 'Which invoices are still unpaid?'
  right: [stripe.GetInvoices, stripe.GetInvoicesSearch]
- request: 'Find the Stripe customer with the email jo@example.com'
  right: [stripe.GetCustomersSearch, stripe.GetCustomers]
- request: 'Do we have any open chargebacks?'
  right: [stripe.GetDisputes]
- request: 'Email the invoice to the client'
  right: [stripe.PostInvoicesInvoiceSend]
- request: 'I need a link I can send someone so they can pay'
  right: [stripe.PostPaymentLinks, stripe.PostCheckoutSessions, adyen.post-paymentLinks]
- request: 'Open a GitHub issue about the broken login page'
  right: [github.issues/create]
- request: 'Merge PR 482'
  right: [github.pulls/merge]
- request: 'What files changed in this pull request?'
  right: [github.pulls/list-files]
- request: 'Ask Priya to review my PR'
  right: [github.pulls/request-reviewers]
- request: 'CI flaked, rerun the failed jobs'
  right:
    [
      github.actions/re-run-workflow-failed-jobs,
      github.actions/re-run-workflow,
      github.actions/re-run-job-for-workflow-run,
    ]
- request: 'Cut a new release for v2.3.0'
  right: [github.repos/create-release]
- request: 'Give Sam push access to the api repo'
  right: [github.repos/add-collaborator]
- request: 'Label that issue as a bug'
  right: [github.issues/add-labels, github.issues/set-labels]
- request: 'Where in our code do we call parseConfig?'
  right: [github.search/code]
- request: 'Who has starred our repository?'
  right: [github.activity/list-stargazers-for-repo]
- request: 'Text the customer that their order has shipped'
  right: [twilio.CreateMessage]
- request: 'Call +14155550123 and read out the appointment reminder'
  right: [twilio.CreateCall]
- request: 'Are there any toll-free numbers we could buy?'
  right: [twilio.ListAvailablePhoneNumberTollFree]
- request: 'How much did we use Twilio last month?'
  right: [twilio.ListUsageRecordLastMonth, twilio.ListUsageRecord, twilio.ListUsageRecordMonthly]
- request: "Get me the recording of yesterday's support call"
  right: [twilio.ListCallRecording, twilio.FetchCallRecording, twilio.ListRecording, twilio.FetchRecording]
- request: 'Tell the team in #general on Slack that the deploy is done'
  right: [slack.chat_postMessage]
- request: 'Make a new Slack channel for the launch'
  right: [slack.conversations_create, slack.admin_conversations_create]
- request: 'Remind me to submit my expenses on Friday'
  right: [slack.reminders_add]
- request: 'Catch me up on the latest messages in the incidents channel'
  right: [slack.conversations_history, discord.list_messages]
- request: 'Turn on do not disturb for an hour'
  right: [slack.dnd_setSnooze]
- request: 'React to that message with a thumbs up'
  right: [slack.reactions_add, discord.add_my_message_reaction]
- request: 'Ban that spammer from our Discord server'
  right: [discord.ban_user_from_guild]
- request: 'Give Alex the moderator role on Discord'
  right: [discord.add_guild_member_role]
- request: 'I need an invite link for the Discord channel'
  right: [discord.create_channel_invite]
- request: 'Pin the announcement message'
  right: [discord.create_pin, discord.deprecated_create_pin, slack.pins_add]
- request: 'Generate a picture of a cat wearing a hat'
  right: [openai.createImage]
- request: 'Transcribe this meeting audio'
  right: [openai.createTranscription]
- request: 'Is my fine-tune finished yet?'
  right: [openai.retrieveFineTuningJob, openai.listPaginatedFineTuningJobs, openai.listFineTuningEvents]
- request: 'Check whether this comment is offensive or harmful'
  right: [openai.createModeration]
- request: 'What did OpenAI cost us this week?'
  right: [openai.usage-costs]
- request: 'Scale the web deployment up to 5 replicas'
  right: [kubernetes.patchAppsV1NamespacedDeploymentScale, kubernetes.replaceAppsV1NamespacedDeploymentScale]
- request: 'What deployments are running in the staging namespace?'
  right: [kubernetes.listAppsV1NamespacedDeployment]
- request: 'Get rid of the old redis statefulset'
  right: [kubernetes.deleteAppsV1NamespacedStatefulSet]
- request: 'Add a task for Dana to write the launch blog post'
  right: [asana.createTask]
- request: 'Mark the onboarding task as done'
  right: [asana.updateTask]
- request: 'Leave a comment on the Asana task saying it is blocked'
  right: [asana.createStoryForTask]
- request: 'What tasks are left in the website redesign project?'
  right: [asana.getTasksForProject, asana.getTasks, asana.searchTasksForWorkspace]
- request: 'Log two hours against this task'
  right: [asana.createTimeTrackingEntry]
- request: 'Skip this song'
  right: [spotify.skip-users-playback-to-next-track]
- request: "What's playing on Spotify right now?"
  right:
    [spotify.get-the-users-currently-playing-track, spotify.get-information-about-the-users-current-playback]
- request: 'Put this track on my workout playlist'
  right: [spotify.add-tracks-to-playlist, spotify.add-items-to-playlist]
- request: 'Turn the volume down a bit'
  right: [spotify.set-volume-for-users-playback]
- request: 'Capture the authorised Adyen payment now that the goods have shipped'
  right: [adyen.post-payments-paymentPspReference-captures]
- request: 'How much is left on this gift card?'
  right: [adyen.post-paymentMethods-balance]
- request: "Forget the shopper's saved card in Adyen"
  right: [adyen.delete-storedPaymentMethods-storedPaymentMethodId]
- request: 'The site is broken, roll back to the previous deploy'
  right: [netlify.rollbackSiteDeploy, netlify.restoreSiteDeploy]
- request: 'Set the API_URL environment variable on Netlify'
  right: [netlify.createEnvVars, netlify.setEnvVarValue, netlify.updateEnvVar]
- request: 'Has anyone filled in the contact form on our website?'
  right: [netlify.listFormSubmissions, netlify.listSiteSubmissions]
- request: 'Add a CNAME record for www'
  right: [netlify.createDnsRecord]
- request: 'Which pets are still available?'
  right: [swagger-petstore.findPetsByStatus]
- request: 'We have a new puppy called Rex, put him in the pet store'
  right: [swagger-petstore.addPet, oai-petstore-expanded.addPet]
