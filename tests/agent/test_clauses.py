import random

import pytest

from edge_agent.agent.clauses import clauses, first_clause


@pytest.mark.parametrize(
    "pieces",
    [
        ["Well, hello there,", " my friend!", " How are you?"],
        ["Dr. Who costs 3.50 at 9 a.m. today.", " Yes."],
        ["The scene features a person wearing a shirt", " in a very bright and sunny room"],
        ["你好。", "再见"],
    ],
)
def test_where_text_is_cut(pieces):
    assert list(clauses("".join(pieces))) == pieces


@pytest.mark.parametrize("seed", range(30))
def test_text_that_comes_bit_by_bit_is_cut_as_if_it_came_whole(seed):
    chance = random.Random(seed)
    text = "".join(chance.choices([" the", " door", " and", ",", ".", " 3", "5", "!", "x"], k=80))
    pieces, rest = [], ""
    for index, character in enumerate(text, 1):
        rest += character
        while length := first_clause(rest, complete=index == len(text)):
            pieces.append(rest[:length])
            rest = rest[length:]
    assert pieces == list(clauses(text)) and "".join(pieces) == text
