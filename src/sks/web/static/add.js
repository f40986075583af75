// The Add page: reads the chosen file into its form, and handles "Select all".

const MAX_FILE_BYTES = 5 << 20;

function readChosenFile(picker) {
  const [file] = picker.files;
  if (!file) return;
  if (file.size > MAX_FILE_BYTES) {
    picker.setCustomValidity(picker.dataset.tooLarge);
    picker.reportValidity();
    return;
  }
  picker.setCustomValidity(picker.dataset.unread);
  const reader = new FileReader();
  reader.addEventListener("load", () => {
    picker.form.elements.file_name.value = file.name;
    picker.form.elements.content.value = reader.result.split(",")[1] ?? "";
    picker.setCustomValidity("");
  });
  reader.readAsDataURL(file);
}

document.addEventListener("change", ({ target }) => {
  if (target.type === "file") readChosenFile(target);
  if (target.id === "all") {
    for (const box of target.form.querySelectorAll("[name='names[]']")) box.checked = target.checked;
  }
});
