import json

from hypothesis import given
from hypothesis import strategies as st

from sks.base import json_output

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=8,
)


@given(VALUES)
def test_output_matches_the_standard_json_encoder(value):
    compact = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    assert json_output.dumps(value, compact=True) == compact
    indented = json.dumps(value, ensure_ascii=False, indent=2)
    assert json_output.dumps(value, compact=False) == indented
