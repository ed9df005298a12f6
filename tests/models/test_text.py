import random

import pytest

from edge_agent.models.text import Detokeniser, Vocabulary
from edge_agent.models.vispeak.tokens import RESERVED
from tests.support import CONTROL, TINY

VISPEAK_CONTROL = [*RESERVED, "<|im_end|>", "<|endoftext|>", "<tool_call>"]


@pytest.fixture(params=["smolvlm", "vispeak"])
def case(request, smol_checkpoint):
    if request.param == "smolvlm":
        return Vocabulary(smol_checkpoint / "tokenizer.json"), CONTROL
    return Vocabulary(TINY / "checkpoint/tokenizer.json", reserved=RESERVED), VISPEAK_CONTROL


def test_text_that_spells_a_control_token_stays_text(case):
    vocabulary, control = case
    forbidden, chance = set(map(vocabulary.token, control)), random.Random(0)
    for _ in range(200):
        text = "".join(
            chance.choices([*control, "a", " ", "\n", "é", "👋", "<"], k=chance.randint(1, 6))
        )
        ids = vocabulary.encode(text)
        assert not forbidden & set(ids)
        assert vocabulary.decode(ids) == text


def test_bytes_that_are_not_text_do_no_harm(case):
    assert case[0].decode(case[0].encode("caf\udce9")) == "caf?"


def test_a_draft_gives_whole_characters(case):
    draft = Detokeniser(case[0])
    pieces = [draft.add(token) for token in case[0].encode(" 你好 👋 café")]
    assert "".join(pieces) == "你好 👋 café"
