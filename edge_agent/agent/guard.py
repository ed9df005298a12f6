"""Keeps guesses about a person, and abilities that the kiosk lacks, out of the model's words.

A question that asks for either never reaches the model, but a small one volunteers them.
"""

import re

from edge_agent.agent.language import Language
from edge_agent.agent.reply import Reply


def censor(reply: Reply, language: Language) -> bool:
    """Rewrite the model's last words in place. Return True if it must write no more."""
    if not reply.parts or (part := reply.parts[-1]).by != "model":
        return False
    start, ends = len(reply.text) - len(part.text), False
    if found := language.patterns["guessing_word"].search(part.text):
        before, after = part.text[: found.start()], part.text[found.end() :]
        if found[0].endswith(" "):
            article = "n " if after[:1] in "aeiou" else " "
            before = re.sub(r"\b([Aa])n? $", rf"\1{article}", before)
        part.text = before + after
    elif found := language.patterns["unsayable"].search(part.text):
        part.text = before = re.sub(r"[^.!?]*$", "", part.text[: found.start()])
        ends = True
    else:
        return False
    reply.retracted_to = start + len(before)
    if not part.text:
        reply.parts.pop()
    return ends
