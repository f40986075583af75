// The Add page's "Select all".

document.addEventListener("change", ({ target }) => {
  if (target.id !== "all") return;
  for (const box of target.form.querySelectorAll("[name='names[]']")) box.checked = target.checked;
});
