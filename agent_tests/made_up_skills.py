"""A library that is large enough to pass the caps of Claude Code and Codex."""

from itertools import product
from pathlib import Path

_SUBJECTS = """
    aquarium bakery brewery campsite cinema dairy ferry greenhouse harbour kennel laundry lighthouse
    museum observatory orchard pharmacy quarry sawmill stable vineyard
""".split()
_DOCUMENTS = ["budget", "inventory", "invoice", "newsletter", "rota", "survey"]

WANTED = "beehive-inspection"
FITTING_PROMPT = "Record the beehive inspection: varroa mite count and brood pattern for each hive"

DESCRIPTIONS = {
    f"{subject}-{document}": (
        f"Prepares the {document} of the {subject} from last season's figures. It gathers the "
        "entries, sorts them by date, marks those that are missing or doubtful, and lays the "
        f"result out for printing. Use it when the {subject} needs its {document} drawn up."
    )
    for subject, document in product(_SUBJECTS, _DOCUMENTS)
} | {
    WANTED: "Records a beehive inspection, with the varroa mite count, the brood pattern and the "
    "honey stores of each hive. Use it after opening a hive."
}


def write_to(folder: Path) -> None:
    for name, description in DESCRIPTIONS.items():
        body = "Work on <$ARGUMENTS> with the forms in <${CLAUDE_SKILL_DIR}>.\n"
        (folder / name).mkdir()
        (folder / name / "SKILL.md").write_text(
            f"---\nname: {name}\ndescription: {description}\n---\n{body}", "utf-8"
        )
