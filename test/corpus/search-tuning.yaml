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
- request: 'Close that issue'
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
- request: "Bill Acme for last week's consulting work"
  right: [stripe.PostInvoices, stripe.PostInvoiceitems]
- request: "Charge the customer's card $40"
  right: [stripe.PostCharges, stripe.PostPaymentIntents, adyen.post-payments]
- request: 'Who are our subscribers on the annual price?'
  right: [stripe.GetSubscriptions, stripe.GetSubscriptionsSearch]
- request: 'The customer wants their paused subscription back'
  right: [stripe.PostSubscriptionsSubscriptionResume]
- request: 'What coupons are active at the moment?'
  right: [stripe.GetCoupons, stripe.GetPromotionCodes]
- request: 'Give the Basic product a price of 9 euros a month'
  right: [stripe.PostPrices, stripe.PostPlans]
- request: 'Erase this customer from Stripe, they asked under GDPR'
  right: [stripe.DeleteCustomersCustomer]
- request: 'Pay out what we have to our bank account today'
  right: [stripe.PostPayouts]
- request: 'Write off the invoice, they will never pay'
  right: [stripe.PostInvoicesInvoiceMarkUncollectible]
- request: 'Were there any fraud warnings overnight?'
  right: [stripe.GetRadarEarlyFraudWarnings]
- request: 'What happened to payment intent pi_3Nq?'
  right: [stripe.GetPaymentIntentsIntent]
- request: "Point Stripe's webhooks at https://example.com/hooks"
  right: [stripe.PostWebhookEndpoints, stripe.PostWebhookEndpointsWebhookEndpoint]
- request: 'Let the customer manage their own billing in the portal'
  right: [stripe.PostBillingPortalSessions]
- request: 'Download the quote as a PDF'
  right: [stripe.GetQuotesQuotePdf]
- request: "Freeze the employee's company card"
  right: [stripe.PostIssuingCardsCard]
- request: 'Upgrade their subscription to the Team tier'
  right:
    [
      stripe.PostSubscriptionsSubscriptionExposedId,
      stripe.PostCustomersCustomerSubscriptionsSubscriptionExposedId,
      stripe.PostSubscriptionItemsItem,
    ]
- request: 'Are there any open bugs in the mobile repo?'
  right: [github.issues/list-for-repo, github.search/issues-and-pull-requests]
- request: 'What issues are assigned to me?'
  right: [github.issues/list, github.issues/list-for-authenticated-user, github.issues/list-for-org]
- request: 'Did the checks pass on that commit?'
  right:
    [
      github.checks/list-for-ref,
      github.repos/get-combined-status-for-ref,
      github.checks/list-suites-for-ref,
      github.repos/list-commit-statuses-for-ref,
    ]
- request: 'What branches does the repo have?'
  right: [github.repos/list-branches]
- request: 'Rename master to main'
  right: [github.repos/rename-branch]
- request: 'Show me the contents of package.json in the repo'
  right: [github.repos/get-content]
- request: "What's the newest release of our CLI?"
  right: [github.repos/get-latest-release, github.repos/list-releases]
- request: 'Lock that issue, the thread is getting heated'
  right: [github.issues/lock]
- request: 'Stop the workflow that is running on my branch'
  right: [github.actions/cancel-workflow-run]
- request: 'Take Chris off the repo, he has left the company'
  right: [github.repos/remove-collaborator]
- request: 'We need a milestone for the June launch'
  right: [github.issues/create-milestone]
- request: 'What did reviewers say about my pull request?'
  right: [github.pulls/list-reviews, github.pulls/list-review-comments, github.pulls/list-comments-for-review]
- request: 'Who is in the platform team on GitHub?'
  right: [github.teams/list-members-in-org, github.teams/list-members-legacy]
- request: 'Look for popular Rust repos about parsing'
  right: [github.search/repos]
- request: 'How many people viewed the repo this week?'
  right: [github.repos/get-views]
- request: 'Have any secrets leaked in our repos?'
  right:
    [
      github.secret-scanning/list-alerts-for-repo,
      github.secret-scanning/list-alerts-for-org,
      github.secret-scanning/list-alerts-for-enterprise,
    ]
- request: 'Make the repository public'
  right: [github.repos/update]
- request: 'Spin up a codespace for this repo'
  right:
    [
      github.codespaces/create-with-repo-for-authenticated-user,
      github.codespaces/create-for-authenticated-user,
    ]
- request: 'Follow torvalds on GitHub'
  right: [github.users/follow]
- request: 'How close am I to the GitHub rate limit?'
  right: [github.rate-limit/get]
- request: 'Which calls did we miss today?'
  right: [twilio.ListCall]
- request: 'We no longer need that Twilio number, release it'
  right: [twilio.DeleteIncomingPhoneNumber]
- request: 'Alert me when Twilio usage goes over $100'
  right: [twilio.CreateUsageTrigger]
- request: 'Dial Sam into the conference'
  right: [twilio.CreateParticipant]
- request: 'How many callers are waiting in the queue?'
  right: [twilio.FetchQueue, twilio.ListMember, twilio.ListQueue]
- request: 'What does the voicemail transcript say?'
  right:
    [
      twilio.FetchTranscription,
      twilio.ListTranscription,
      twilio.FetchRecordingTranscription,
      twilio.ListRecordingTranscription,
    ]
- request: 'Take back the message I just posted in Slack'
  right: [slack.chat_delete]
- request: 'What channels do we have in Slack?'
  right: [slack.conversations_list, slack.admin_conversations_search, slack.users_conversations]
- request: "Who's in the #sales channel?"
  right: [slack.conversations_members]
- request: 'Get me out of the random channel'
  right: [slack.conversations_leave]
- request: 'Give me a link to that Slack message'
  right: [slack.chat_getPermalink]
- request: 'What time zone is Noor in, according to her Slack profile?'
  right: [slack.users_info, slack.users_profile_get]
- request: 'Add a party parrot emoji to the workspace'
  right: [slack.admin_emoji_add]
- request: 'Show me as away on Slack'
  right: [slack.users_setPresence]
- request: 'Remove Tom from the private channel'
  right: [slack.conversations_kick]
- request: 'Make an @oncall user group'
  right: [slack.usergroups_create]
- request: 'Set up a voice channel on our Discord'
  right: [discord.create_guild_channel]
- request: 'Who is banned from the Discord?'
  right: [discord.list_guild_bans]
- request: 'How many members does each role have on Discord?'
  right: [discord.guild_role_member_counts]
- request: 'Register a slash command for the bot'
  right: [discord.create_application_command, discord.create_guild_application_command]
- request: 'Who deleted that channel? Check the Discord audit log'
  right: [discord.list_guild_audit_log_entries]
- request: 'End the poll now'
  right: [discord.poll_expire]
- request: 'Auto-moderate swear words in Discord'
  right: [discord.create_auto_moderation_rule]
- request: 'Who voted yes in the poll?'
  right: [discord.get_answer_voters]
- request: 'Translate this German voice note into English'
  right: [openai.createTranslation]
- request: 'Upload my training data file to OpenAI'
  right: [openai.createFile, openai.createUpload]
- request: 'Build an assistant that answers HR questions'
  right: [openai.createAssistant]
- request: 'Look in the vector store for our holiday policy'
  right: [openai.searchVectorStore]
- request: 'Cap OpenAI spending at $500 a month'
  right: [openai.Updateorganizationspendlimit, openai.Updateprojectspendlimit]
- request: 'Run the eval again with the new prompt'
  right: [openai.createEvalRun]
- request: 'Give me a few variations of this logo image'
  right: [openai.createImageVariation]
- request: 'Invite Ana to our OpenAI organisation'
  right: [openai.inviteUser]
- request: 'Has the checkout deployment finished rolling out?'
  right: [kubernetes.readAppsV1NamespacedDeploymentStatus, kubernetes.readAppsV1NamespacedDeployment]
- request: 'Tear down the preview deployment in the cluster'
  right: [kubernetes.deleteAppsV1NamespacedDeployment]
- request: 'Run a log collector daemon on every node'
  right: [kubernetes.createAppsV1NamespacedDaemonSet]
- request: 'How many replicas does the postgres stateful set have?'
  right:
    [
      kubernetes.readAppsV1NamespacedStatefulSetScale,
      kubernetes.readAppsV1NamespacedStatefulSet,
      kubernetes.readAppsV1NamespacedStatefulSetStatus,
    ]
- request: 'That task is a duplicate, bin it'
  right: [asana.deleteTask]
- request: 'Post a status update that the project is on track'
  right: [asana.createStatusForObject, asana.createProjectStatusForProject]
- request: 'What projects does the marketing team have in Asana?'
  right: [asana.getProjectsForTeam, asana.getProjects]
- request: 'Keep Jo in the loop on this task as a follower'
  right: [asana.addFollowersForTask]
- request: 'Add a Backlog column to the Asana board'
  right: [asana.createSectionForProject]
- request: 'Search Asana for tasks that mention pricing'
  right: [asana.searchTasksForWorkspace, asana.typeaheadForWorkspace]
- request: 'Put this project in the 2025 portfolio'
  right: [asana.addItemForPortfolio]
- request: 'How many tasks are in the project?'
  right: [asana.getTaskCountsForProject]
- request: "We're at 60% of the revenue goal, update it"
  right: [asana.updateGoalMetric, asana.updateGoal]
- request: 'Go back to the last song'
  right: [spotify.skip-users-playback-to-previous-track]
- request: 'Put it on shuffle'
  right: [spotify.toggle-shuffle-for-users-playback]
- request: 'Save this album to my library'
  right: [spotify.save-albums-user, spotify.save-library-items]
- request: 'What playlists do I have?'
  right: [spotify.get-a-list-of-current-users-playlists, spotify.get-list-users-playlists]
- request: 'Any new episodes of that podcast?'
  right: [spotify.get-a-shows-episodes]
- request: 'Who sounds similar to this artist?'
  right: [spotify.get-an-artists-related-artists]
- request: 'Jump to two minutes into the track'
  right: [spotify.seek-to-position-in-currently-playing-track]
- request: 'Take that song out of the party playlist'
  right: [spotify.remove-tracks-playlist, spotify.remove-items-playlist]
- request: 'What albums came out this week?'
  right: [spotify.get-new-releases]
- request: 'Raise the authorised amount on the Adyen payment to cover the tip'
  right: [adyen.post-payments-paymentPspReference-amountUpdates]
- request: 'Start an Adyen checkout session for this cart'
  right: [adyen.post-sessions]
- request: 'Expire the payment link we sent'
  right: [adyen.patch-paymentLinks-linkId, stripe.PostPaymentLinksPaymentLink]
- request: 'Did the last Netlify deploy succeed?'
  right: [netlify.listSiteDeploys, netlify.getSiteDeploy, netlify.getDeploy]
- request: 'Take the old marketing site offline'
  right: [netlify.disableSite, netlify.deleteSite]
- request: "Abort the deploy that's in progress"
  right: [netlify.cancelSiteDeploy]
- request: 'Inject the analytics script into every page of the site'
  right: [netlify.createSiteSnippet]
- request: 'Add Lou to our Netlify team'
  right: [netlify.addMemberToAccount]
- request: 'What DNS zones do we manage?'
  right: [netlify.getDnsZones]
- request: 'Upload a photo of the pet'
  right: [swagger-petstore.uploadFile]
- request: 'Where is my pet store order?'
  right: [swagger-petstore.getOrderById]
- request: 'Log me in to the pet store'
  right: [swagger-petstore.loginUser]
- request: 'Credit the customer $15 against that invoice'
  right: [stripe.PostCreditNotes, stripe.PostCustomersCustomerBalanceTransactions]
- request: 'Which products do we sell?'
  right: [stripe.GetProducts, stripe.GetProductsSearch]
- request: 'That discount code has been abused, get it deleted'
  right: [stripe.DeleteCouponsCoupon, stripe.PostPromotionCodesPromotionCode]
- request: 'The client said yes to the quote'
  right: [stripe.PostQuotesQuoteAccept]
- request: 'Lock in the draft invoice so it can be paid'
  right: [stripe.PostInvoicesInvoiceFinalize]
- request: 'Record 300 API calls of usage for this subscription item'
  right: [stripe.PostSubscriptionItemsSubscriptionItemUsageRecords]
- request: "Verify this user's identity document"
  right: [stripe.PostIdentityVerificationSessions]
- request: 'Add their VAT number to the customer record'
  right: [stripe.PostCustomersCustomerTaxIds]
- request: 'How much do we charge for shipping?'
  right: [stripe.GetShippingRates]
- request: 'Undo the transfer we sent to the vendor'
  right: [stripe.PostTransfersIdReversals]
- request: 'Onboard a new seller as a connected account'
  right: [stripe.PostAccounts, stripe.PostAccountLinks]
- request: "What's the euro exchange rate today?"
  right: [stripe.GetExchangeRates, stripe.GetExchangeRatesRateId]
- request: 'Has that PR been merged yet?'
  right: [github.pulls/check-if-merged, github.pulls/get]
- request: 'Reopen the pull request'
  right: [github.pulls/update]
- request: 'What languages is this repo written in?'
  right: [github.repos/list-languages]
- request: 'Write up the release notes for the next version'
  right: [github.repos/generate-release-notes]
- request: 'Grab the build artifact from the last run'
  right:
    [
      github.actions/download-artifact,
      github.actions/list-workflow-run-artifacts,
      github.actions/get-artifact,
    ]
- request: 'Block this troll on GitHub'
  right: [github.users/block, github.orgs/block-user]
- request: 'Hand the repo over to the other organisation'
  right: [github.repos/transfer]
- request: 'What repos does our org have?'
  right: [github.repos/list-for-org]
- request: 'Commit this change to config.yml'
  right: [github.repos/create-or-update-file-contents, github.git/create-commit]
- request: 'Read me the discussion on that issue'
  right: [github.issues/list-comments]
- request: 'Sync my fork with upstream'
  right: [github.repos/merge-upstream]
- request: 'Which CI runs failed today?'
  right: [github.actions/list-workflow-runs-for-repo, github.actions/list-workflow-runs]
- request: 'Who has access to the billing repo?'
  right: [github.repos/list-collaborators]
- request: 'Start recording this call'
  right: [twilio.CreateCallRecording]
- request: 'Get the photos from that MMS'
  right: [twilio.ListMedia, twilio.FetchMedia]
- request: 'Make a Twilio subaccount for the new client'
  right: [twilio.CreateAccount]
- request: "Forward our phone number's calls to a new webhook"
  right: [twilio.UpdateIncomingPhoneNumber]
- request: 'Purge the SMS from the logs'
  right: [twilio.DeleteMessage]
- request: 'What files has Omar shared in Slack?'
  right: [slack.files_list]
- request: 'Join the #random channel'
  right: [slack.conversations_join]
- request: 'Bring the archived Slack channel back'
  right: [slack.conversations_unarchive, slack.admin_conversations_unarchive]
- request: 'What reminders have I got?'
  right: [slack.reminders_list]
- request: 'Send a note only Eve can see in the channel'
  right: [slack.chat_postEphemeral]
- request: 'List everyone in our Slack workspace'
  right: [slack.users_list, slack.admin_users_list]
- request: 'Lift the ban on that Discord user'
  right: [discord.unban_user_from_guild]
- request: 'Make a VIP role on Discord'
  right: [discord.create_guild_role]
- request: 'Clear out inactive members from the Discord'
  right: [discord.prune_guild]
- request: "Correct the bot's last message on Discord"
  right: [discord.update_message]
- request: 'Who is coming to the Discord event?'
  right: [discord.list_guild_scheduled_event_users]
- request: 'Train a custom model on my examples'
  right: [openai.createFineTuningJob]
- request: 'Is the batch done?'
  right: [openai.retrieveBatch, openai.listBatches]
- request: "Download the video once it's ready"
  right: [openai.RetrieveVideoContent]
- request: 'What files have we uploaded to OpenAI?'
  right: [openai.listFiles]
- request: 'Restart the postgres stateful set'
  right: [kubernetes.patchAppsV1NamespacedStatefulSet, kubernetes.replaceAppsV1NamespacedStatefulSet]
- request: 'Which daemon sets are in kube-system?'
  right: [kubernetes.listAppsV1NamespacedDaemonSet]
- request: "Push the task's due date to Monday"
  right: [asana.updateTask]
- request: 'What subtasks does this have?'
  right: [asana.getSubtasksForTask]
- request: 'Share the project with Ravi'
  right: [asana.addMembersForProject, asana.createMembership]
- request: 'Kick off a project from the onboarding template'
  right: [asana.instantiateProject]
- request: "What's on my to-do list in Asana?"
  right: [asana.getTasksForUserTaskList, asana.getUserTaskListForUser, asana.getTasks, asana.getUserTaskList]
- request: "This task can't start until the design one is finished, add the dependency"
  right: [asana.addDependenciesForTask, asana.addDependentsForTask]
- request: 'Loop this song'
  right: [spotify.set-repeat-mode-on-users-playback]
- request: 'Follow this band'
  right: [spotify.follow-artists-users]
- request: "What's up next in the queue?"
  right: [spotify.get-queue]
- request: 'Rename my Chill playlist'
  right: [spotify.change-playlist-details]
- request: 'What tempo and key is this song in?'
  right: [spotify.get-audio-features, spotify.get-audio-analysis, spotify.get-several-audio-features]
- request: 'Which speakers can I play on?'
  right: [spotify.get-a-users-available-devices]
- request: 'Take a payment of 30 euros through Adyen'
  right: [adyen.post-payments]
- request: 'Has the shopper paid the link yet?'
  right: [adyen.get-paymentLinks-linkId]
- request: 'Put a new site on Netlify'
  right: [netlify.createSite, netlify.createSiteInTeam]
- request: 'Freeze the current deploy so nothing replaces it'
  right: [netlify.lockDeploy]
- request: 'That form submission is spam, remove it'
  right: [netlify.deleteSubmission]
- request: 'Point our custom domain at the site'
  right: [netlify.updateSite, netlify.configureDNSForSite]
- request: "Change the pet's name to Bella"
  right: [swagger-petstore.updatePet, swagger-petstore.updatePetWithForm]
- request: 'Cancel my pet order'
  right: [swagger-petstore.deleteOrder]
