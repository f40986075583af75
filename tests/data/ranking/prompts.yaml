# Model-labelled prompts for library.yaml, with the skill that each needs, or null for none.
"our postgres database got slow, which indexes should I add?": postgres-tuning
"the TLS certificate on staging expires friday, renew it": certificate-renewal
"squash and reword my last five commits before review": git-history
"draw a bar chart of signups per week": chart-maker
"transcribe this lecture recording and make captions": subtitle-writer
"roll back the new version on the cluster": kubernetes-rollout
"remove the noise and long pauses from interview.wav": podcast-editor
"these tests fail only sometimes in the pipeline": flaky-hunter
"yes go ahead": null
"ok thanks, that looks right": null
"why did you change that line?": null
"rename the variable to something shorter": null
"what is 17 times 23": null
"try again": null
"is it going to rain tomorrow": null
"move the button a bit to the left": null
