"""What a script that `run_skill` starts is given."""

import os

import pytest
from support import script
from support.clients import call, in_process

pytestmark = pytest.mark.anyio


async def test_script_gets_typed_arguments_and_its_folder():
    code = "import os, sys; print(os.environ['SKILL_DIR'], *sys.argv[1:])"
    script("add", code, "args:\n  n: {type: array, items: integer}")
    async with in_process(allow_run=True) as client:
        ran = await call(client, "run_skill", skill_id="add", args={"n": [1, 2]})
        refused = await call(client, "run_skill", skill_id="add", args={"n": ["x"]})
    assert ran["stdout"].strip() == f"{os.path.abspath('skills')} --n 1 --n 2"
    assert "array of integer" in refused["message"]
