# Model-labelled queries for library.yaml, by what they ask of the ranking, with the right skill.
subject:
  invoice: invoice-builder
  postgres: postgres-tuning
  docker: docker-images
  git: git-history
  calendar: calendar-planner
  need an invoice today: invoice-builder
  docker question: docker-images
  something with git: git-history
  postgres trouble: postgres-tuning
  my calendar problem: calendar-planner
several words:
  logs show gateway problem: nginx-errors
  disk full of logs: log-rotation
  youtube video speech: subtitle-writer
  tests fail sometimes on friday: flaky-hunter
  email to decline an offer: polite-reply
  quarterly workbook chart: spreadsheet-formulas
  weekly video lecture: subtitle-writer
  proxy logs yesterday: nginx-errors
  random tests break: flaky-hunter
  client email tomorrow: polite-reply
word parts:
  cryptos prices: cryptocurrency-prices
  cryptomarket prices: cryptocurrency-prices
  photoshoot advice: photography-tips
  photojournalism tips: photography-tips
  inaccessible review: accessibility-review
  cybersecurity review: security-review
  landscape gardener advice: gardening-tips
  multinational languages: internationalisation
body detail:
  deploy canary: kubernetes-rollout
  deploy with redirects: static-site-deploy
  deploy cold starts: serverless-deploy
  pictures thumbnails: image-resize
  pictures handwriting: image-ocr
  pictures transparency: image-convert
  database vacuum: postgres-tuning
  database backfill: schema-migration
  income depreciation: tax-return
  income mortgage: budget-planner
typos:
  kuberntes rollout: kubernetes-rollout
  certifcate: certificate-renewal
  spredsheet: spreadsheet-formulas
  imgrsz: image-resize
  mer conf: merge-conflicts
