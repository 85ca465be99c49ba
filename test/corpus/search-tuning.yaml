# The requests that search is tuned on. Model-labelled. None asks for a job that search-held-out.yaml asks for.
- request: 'Sign up Acme Ltd as a new customer in Stripe'
  right: [stripe.PostCustomers]
- request: "Change the customer's billing address"
  right: [stripe.PostCustomersCustomer]
- request: 'When was our last payout to the bank?'
  right: [stripe.GetPayouts]
- request: 'Void that invoice, it was sent by mistake'
  right: [stripe.PostInvoicesInvoiceVoid]
- request: 'Put this customer on the monthly Pro plan subscription'
  right: [stripe.PostSubscriptions, stripe.PostCustomersCustomerSubscriptions]
- request: 'What will their next invoice be?'
  right: [stripe.GetInvoicesUpcoming]
- request: 'Add a T-shirt to our product catalog'
  right: [stripe.PostProducts]
- request: "Show me today's charges"
  right: [stripe.GetCharges, stripe.GetChargesSearch]
- request: 'What cards does this customer have on file?'
  right:
    [
      stripe.GetCustomersCustomerCards,
      stripe.GetCustomersCustomerPaymentMethods,
      stripe.GetPaymentMethods,
      stripe.GetCustomersCustomerSources,
    ]
- request: "Transfer $200 to the seller's connected account"
  right: [stripe.PostTransfers]
- request: 'Draft a quote for 50 seats'
  right: [stripe.PostQuotes]
- request: 'Work out the sales tax on this basket'
  right: [stripe.PostTaxCalculations]
- request: 'Did the refund go through?'
  right:
    [
      stripe.GetRefundsRefund,
      stripe.GetRefunds,
      stripe.GetChargesChargeRefundsRefund,
      stripe.GetChargesChargeRefunds,
    ]
- request: 'Submit our evidence for the dispute'
  right: [stripe.PostDisputesDispute, stripe.PostChargesChargeDispute]
- request: 'Start a new private repo called sandbox'
  right: [github.repos/create-for-authenticated-user, github.repos/create-in-org]
- request: 'Close issue 88'
  right: [github.issues/update]
- request: 'Reply on the GitHub issue that we are looking into it'
  right: [github.issues/create-comment]
- request: 'Which PRs are open on the frontend repo?'
  right: [github.pulls/list, github.search/issues-and-pull-requests]
- request: 'Raise a pull request from my feature branch'
  right: [github.pulls/create]
- request: 'Approve the PR'
  right: [github.pulls/create-review, github.pulls/submit-review]
- request: 'Show me the last ten commits on main'
  right: [github.repos/list-commits]
- request: 'Fork the express repo'
  right: [github.repos/create-fork]
- request: 'Assign the ticket to Lee on GitHub'
  right: [github.issues/add-assignees, github.issues/update]
- request: 'Kick off the nightly workflow by hand'
  right: [github.actions/create-workflow-dispatch]
- request: 'Why did the job fail? Get me the logs'
  right: [github.actions/download-job-logs-for-workflow-run, github.actions/download-workflow-run-logs]
- request: 'What does the README say?'
  right: [github.repos/get-readme]
- request: 'Protect the main branch'
  right: [github.repos/update-branch-protection]
- request: 'Save this snippet as a gist'
  right: [github.gists/create]
- request: 'Any unread GitHub notifications?'
  right: [github.activity/list-notifications-for-authenticated-user]
- request: 'Invite our new hire to the GitHub org'
  right: [github.orgs/create-invitation, github.orgs/set-membership-for-user]
- request: "What's the diff between main and the release branch?"
  right: [github.repos/compare-commits, github.repos/compare-commits-with-basehead]
- request: 'Store the npm token as an Actions secret on the repo'
  right: [github.actions/create-or-update-repo-secret]
- request: 'Add my SSH key to GitHub'
  right: [github.users/create-public-ssh-key-for-authenticated-user]
- request: 'Who are the top contributors?'
  right: [github.repos/list-contributors, github.repos/get-contributors-stats]
- request: 'Show me the SMS we received this morning'
  right: [twilio.ListMessage]
- request: 'Was that text delivered?'
  right: [twilio.FetchMessage, twilio.ListMessage]
- request: 'Hang up the call'
  right: [twilio.UpdateCall, openai.hangup-realtime-call, slack.calls_end]
- request: 'Which phone numbers do we own?'
  right: [twilio.ListIncomingPhoneNumber]
- request: 'Who is on the conference call?'
  right: [twilio.ListParticipant]
- request: 'Mute that participant'
  right: [twilio.UpdateParticipant]
- request: 'How much Twilio credit is left?'
  right: [twilio.FetchBalance]
- request: 'Buy this phone number'
  right:
    [
      twilio.CreateIncomingPhoneNumber,
      twilio.CreateIncomingPhoneNumberLocal,
      twilio.CreateIncomingPhoneNumberMobile,
    ]
- request: 'Schedule a Slack message for 9am tomorrow'
  right: [slack.chat_scheduleMessage]
- request: 'Fix the typo in my Slack message'
  right: [slack.chat_update]
- request: 'Add Kim to the design channel'
  right: [slack.conversations_invite, slack.admin_conversations_invite]
- request: "We don't need that channel any more, archive it"
  right: [slack.conversations_archive, slack.admin_conversations_archive]
- request: 'Who is pat@example.com on Slack?'
  right: [slack.users_lookupByEmail]
- request: 'Upload the report PDF to Slack'
  right: [slack.files_upload]
- request: 'Is Jordan online?'
  right: [slack.users_getPresence]
- request: 'Find where someone mentioned the budget in Slack'
  right: [slack.search_messages]
- request: 'Read me the replies in that thread'
  right: [slack.conversations_replies]
- request: 'Change the channel topic to release week'
  right: [slack.conversations_setTopic, discord.update_channel]
- request: 'Set my Slack status to out for lunch'
  right: [slack.users_profile_set]
- request: 'Post hello in the Discord lobby channel'
  right: [discord.create_message, discord.create_lobby_message]
- request: 'Kick this member off the Discord server'
  right: [discord.delete_guild_member]
- request: 'Wipe the last 50 messages in the Discord channel'
  right: [discord.bulk_delete_messages]
- request: 'Schedule a game night event on Discord'
  right: [discord.create_guild_scheduled_event]
- request: 'Which Discord servers am I in?'
  right: [discord.list_my_guilds]
- request: 'Start a thread from that message'
  right: [discord.create_thread_from_message]
- request: 'DM this user on Discord'
  right: [discord.create_dm]
- request: 'Change his nickname on the server'
  right: [discord.update_guild_member]
- request: 'Read this paragraph aloud as speech'
  right: [openai.createSpeech]
- request: 'Get embeddings for these sentences'
  right: [openai.createEmbedding]
- request: 'Ask GPT to summarise this article'
  right: [openai.createChatCompletion, openai.createResponse, openai.createCompletion]
- request: 'Which OpenAI models can I use?'
  right: [openai.listModels]
- request: 'Make a short video of waves on a beach'
  right: [openai.createVideo]
- request: 'Stop the batch, I sent the wrong file'
  right: [openai.cancelBatch]
- request: 'Remove the background from this photo'
  right: [openai.createImageEdit]
- request: 'Revoke the leaked OpenAI API key'
  right: [openai.delete-project-api-key, openai.admin-api-keys-delete]
- request: 'How many tokens is this prompt?'
  right: [openai.Getinputtokencounts, openai.beta_Getinputtokencounts]
- request: 'Bump the image on the api deployment in k8s'
  right: [kubernetes.patchAppsV1NamespacedDeployment, kubernetes.replaceAppsV1NamespacedDeployment]
- request: 'Is the fluentd daemonset healthy?'
  right: [kubernetes.readAppsV1NamespacedDaemonSetStatus, kubernetes.readAppsV1NamespacedDaemonSet]
- request: 'Show all replica sets across the cluster'
  right: [kubernetes.listAppsV1ReplicaSetForAllNamespaces]
- request: 'Deploy nginx to Kubernetes'
  right: [kubernetes.createAppsV1NamespacedDeployment]
- request: 'Start a project for the Q3 roadmap in Asana'
  right: [asana.createProject, asana.createProjectForTeam, asana.createProjectForWorkspace]
- request: 'Break this task into subtasks'
  right: [asana.createSubtaskForTask]
- request: 'Move the task to the In Progress section'
  right: [asana.addTaskForSection]
- request: "Make a copy of last year's project"
  right: [asana.duplicateProject]
- request: 'Tag the task as urgent'
  right: [asana.addTagForTask]
- request: 'What are our company goals this quarter?'
  right: [asana.getGoals]
- request: 'Attach the mockup to the task'
  right: [asana.createAttachmentForObject]
- request: "I'm out of office next week, put it in Asana"
  right: [asana.createOooEntry]
- request: 'What is this task waiting on? Show its dependencies'
  right: [asana.getDependenciesForTask]
- request: 'Pause the music'
  right: [spotify.pause-a-users-playback]
- request: 'Play some jazz'
  right: [spotify.start-a-users-playback, spotify.search]
- request: 'Make me a playlist called Road Trip'
  right: [spotify.create-playlist, spotify.create-playlist-for-user]
- request: "What are Adele's most popular songs?"
  right: [spotify.get-an-artists-top-tracks]
- request: 'Queue up Bohemian Rhapsody'
  right: [spotify.add-to-queue]
- request: 'Recommend something like this song'
  right: [spotify.get-recommendations]
- request: 'What did I listen to recently?'
  right: [spotify.get-recently-played]
- request: 'Switch the music to the kitchen speaker'
  right: [spotify.transfer-a-users-playback]
- request: 'Find the album Blue Train on Spotify'
  right: [spotify.search]
- request: 'Which ways can a Dutch shopper pay?'
  right: [adyen.post-paymentMethods]
- request: 'Cancel the Adyen payment before it settles'
  right:
    [
      adyen.post-payments-paymentPspReference-cancels,
      adyen.post-cancels,
      adyen.post-payments-paymentPspReference-reversals,
    ]
- request: 'What brand is this card number?'
  right: [adyen.post-cardDetails]
- request: 'Round up the purchase and donate to charity'
  right: [adyen.post-donations]
- request: 'Rebuild the docs site'
  right: [netlify.createSiteBuild]
- request: 'Clear the CDN cache'
  right: [netlify.purgeCache]
- request: 'What websites do we host on Netlify?'
  right: [netlify.listSites, netlify.listSitesForAccount]
- request: 'Get an SSL cert for the site'
  right: [netlify.provisionSiteTLSCertificate, netlify.showSiteTLSCertificate]
- request: "Back up the site's database"
  right: [netlify.createSiteDatabaseSnapshot]
- request: 'Start an A/B test between two branches'
  right: [netlify.createSplitTest]
- request: 'Order pet number 7'
  right: [swagger-petstore.placeOrder]
- request: 'How much stock does the pet store have?'
  right: [swagger-petstore.getInventory]
- request: 'Remove pet 12, it has been adopted'
  right: [swagger-petstore.deletePet, oai-petstore-expanded.deletePet]
