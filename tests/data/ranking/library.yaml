# A small library written for the ranking tests: each name has a description and a body.
invoice-builder:
  - Fills in a bill for a customer from hours worked, with tax, payment terms and a running number
  - Ask for the customer and the period first. Take the hours from the timesheet, add VAT, and export the result as a PDF.
expense-report:
  - Sorts receipts, and matches each invoice to a card payment
  - Go through the month in order of date. Mileage and meals have a fixed allowance.
tax-return:
  - Prepares the yearly income tax forms of a freelancer
  - Collect last year's figures before anything else. Equipment is written off by depreciation over three years.
budget-planner:
  - Plans a household's income and spending for the next months
  - Start from three months of bank statements. Put savings and the mortgage first.
postgres-tuning:
  - Finds out why a database answers slowly, and proposes indexes, settings and rewritten statements
  - Measure before you change anything at all. Read the plan from EXPLAIN, look for sequential scans, and check that vacuum keeps up.
database-backup:
  - Dumps Postgres or MySQL every night
  - Keep seven daily and four weekly copies. Encrypt each dump, and rehearse a restore every month.
schema-migration:
  - Changes the tables of a database without downtime
  - Make every step reversible on its own. Add the column, backfill it in batches, and only then add the constraint.
redis-cache:
  - Keeps hot values in memory, with expiry and eviction
  - Decide first what may be stale, and for how long. Guard against a stampede with a lock.
docker-images:
  - Writes small and reproducible container builds, with layers in the right order and no root user
  - Begin with the smallest base that works. Use a multistage build, and pin the base by digest.
compose-stack:
  - Starts several Docker services together
  - Describe each service in one file at the top. Give each a healthcheck and a named volume.
kubernetes-rollout:
  - Deploys a new version to a cluster, and rolls it back if it fails
  - Look at the current state of the namespace. Set a readiness probe, and start with a canary.
static-site-deploy:
  - Deploys a website to a content network
  - Build from a clean checkout every time. Add redirects for moved pages, then purge the edge.
serverless-deploy:
  - Deploys a function and its triggers to the cloud
  - Give the function only the rights it needs. Keep the bundle small, because of cold starts.
log-search:
  - Searches logs. Use for server logs, application logs, access logs and audit logs
  - Narrow the logs by time first. Logs from several hosts are merged, and old logs are unpacked.
log-rotation:
  - Compresses and removes old files so that the disk does not fill, for the logs of any service that writes a lot
  - Work out how much is written each day. Signal the service to reopen its file afterwards.
nginx-errors:
  - Explains gateway errors of a reverse proxy from its configuration, its upstream servers and its logs
  - Find the failing request in the error file. A 502 is mostly a socket that nobody listens on.
certificate-renewal:
  - Renews a TLS certificate before it expires
  - Check which names the old one covers. Wildcards need the DNS challenge.
password-audit:
  - Checks accounts for weak and reused passwords
  - Never print a secret, not even in part. Compare hashes with known breaches.
authentication-flow:
  - Adds sign-in with sessions, tokens and a second factor to a web service
  - Choose between cookies and bearer tokens. Use PKCE for public clients.
cryptocurrency-prices:
  - Fetches prices of coins from exchanges
  - Ask which currency to quote in. Say when the quote was taken.
stock-prices:
  - Fetches prices of shares
  - Ask for the ticker. Adjust for splits and dividends.
fuel-prices:
  - Fetches prices at nearby petrol stations
  - Ask for the postcode. Sort by distance.
photography-tips:
  - Gives advice on light, lenses and composition
  - Ask what the subject is, and where. Suggest an aperture and a shutter speed.
gardening-tips:
  - Gives advice on soil and watering
  - Ask about the climate. Suggest what to sow this month.
career-tips:
  - Gives advice on interviews and pay
  - Ask about the role. Practise three questions.
image-resize:
  - Scales pictures to a given width
  - Keep the proportions unless told otherwise. Make thumbnails, and strip the EXIF data.
image-convert:
  - Changes the format of pictures
  - Ask where the result will be used first. WebP keeps transparency, and HEIC comes from phones.
image-ocr:
  - Reads the text in pictures
  - Straighten the page before anything else. Handwriting needs a second look.
video-trim:
  - Cuts a video. Use for video clips, video intros, video endings and any long video
  - Cut the video on key frames, so that the video need not be encoded again.
subtitle-writer:
  - Transcribes the speech in a recording, such as a lecture or a video, and times the captions in two short lines
  - Listen to the whole once before you begin. Save as SRT.
podcast-editor:
  - Removes noise and pauses from spoken audio
  - Work on a copy of the recording, never the original. Normalise the loudness last.
test-writer:
  - Writes tests. Use for unit tests, integration tests, missing tests and new tests
  - Name tests for what they show. Tests share no state, and slow tests are marked.
flaky-hunter:
  - Finds out why something in the pipeline fails only sometimes, by repeating the tests in random order and under load
  - Collect the last twenty failures first. Suspect clocks, ports and shared folders.
coverage-report:
  - Shows which lines and branches no test reaches
  - Run everything once with tracing on. Leave generated code out.
git-history:
  - Tidies commits before a review by squashing, reordering and rewording them, and recovers lost work
  - Make a branch as a safety net before you start. The reflog has whatever seems gone.
release-notes:
  - Summarises the git commits since a tag
  - Group the changes by what users notice. Breaking changes come first.
merge-conflicts:
  - Resolves conflicts between two branches
  - Read both sides and their common ancestor. Regenerate a lockfile rather than editing it.
calendar-planner:
  - Finds a time that suits everyone for a meeting, across time zones and working hours
  - Ask who must come and who may. Offer three slots.
meeting-minutes:
  - Turns a calendar event's notes into decisions
  - Give each action an owner and a date. Leave out who said what.
email-triage:
  - Sorts email. Use for unread email, old email, newsletter email and urgent email
  - Go through the email from the newest. Archive email that needs no answer.
polite-reply:
  - Drafts a friendly way to decline or postpone a request from a colleague or a client, by letter or email
  - Thank them first, and be brief. Offer something else if you can.
chart-maker:
  - Draws a chart. Use for a bar chart, a line chart, a pie chart or any other chart
  - Choose the chart by the question. Label the chart's axes.
spreadsheet-formulas:
  - Builds lookups, pivot tables and totals in a workbook, and adds conditional colours or a chart to a sheet
  - Keep the raw data on its own sheet. Prefer INDEX and MATCH.
translation:
  - Translates text between languages, keeping its tone
  - Ask who will read it. Keep a glossary for repeated terms.
internationalisation:
  - Prepares the strings of an app for other languages
  - Move every string into a catalogue. Mind plurals and dates.
accessibility-review:
  - Reviews a page for screen readers and keyboards
  - Try the page without a mouse first. Check the contrast and the order of focus.
security-review:
  - Reviews a change for injection and leaks
  - Follow each input to where it is used. Look for missing checks.
design-review:
  - Reviews a plan for a system
  - Ask what must stay true. Name the risks.
