"""Reads `site.facts` as it was meant, where YAML's rules would merge, split or cut the facts."""

import difflib
import re
from itertools import groupby
from typing import Any

import yaml

from edge_agent.config import sentences
from edge_agent.config.site import LANGUAGE_CODE, Fact
from edge_agent.config.text import LONGEST_TEXT
from edge_agent.yaml_file import Document

_KEYS = {name: name for name in Fact.model_fields}
_KEYS |= {"answer": "text", "a": "text", "fact": "text", "q": "questions", "alias": "aliases"}
_BEFORE_A_SIGN = re.compile(
    r"\b(?:press|dial|the|then|by|with|and|or|use|using|at|on|in|to|is|room|gate|number|hashtag)$",
    re.IGNORECASE,
)

_Item = tuple[int, Any]  # a line number, and a fact as its text or its keys
_Pair = tuple[int, str, yaml.Node]


def typed_facts(document: Document, node: yaml.Node) -> list[_Item]:
    """Return each fact under `node`, with its line."""
    reader = _Reader(document)
    facts: list[_Item] = []
    for is_text, run in groupby(reader.items(node), key=lambda item: isinstance(item[1], str)):
        items = list(run)
        facts += sentences.with_their_lists(items) if is_text else items
    return facts


def _line(node: yaml.Node) -> int:
    return int(node.start_mark.line) + 1


def _is_bare(node: yaml.Node) -> bool:
    return isinstance(node, yaml.ScalarNode) and not node.style


def _is_null(node: yaml.Node) -> bool:
    return node.tag.endswith(":null")


def _key(name: str) -> str | None:
    """Return the key of a Fact that `name` is, or is a slip for."""
    if LANGUAGE_CODE.fullmatch(name):
        return name
    name = name.lower()
    near = [name] if name in _KEYS else difflib.get_close_matches(name, _KEYS, 1, 0.8)
    return _KEYS[near[0]] if near else None


class _Reader:
    """Turns YAML nodes into facts, with the file's own lines at hand."""

    def __init__(self, document: Document) -> None:
        self._document = document

    def items(self, node: yaml.Node) -> list[_Item]:
        if isinstance(node, yaml.ScalarNode):
            return self._statements(node)
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, in_list=False)
        if isinstance(node, yaml.SequenceNode) and node.flow_style:
            return self._between_commas(node.value)
        return [item for child in node.value for item in self._item(child)]

    def _item(self, node: yaml.Node) -> list[_Item]:
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, in_list=True)
        if isinstance(node, yaml.SequenceNode):
            return self.items(node)
        first, *rest = self._lines(node)
        if any(map(sentences.BULLET.match, rest)):
            found = self._statements(node)
            whole = all(sentences.is_sentence(text) for _, text in found)
            text = sentences.listed("", [text for _, text in found])
            return found if whole or len(text) > LONGEST_TEXT else [(_line(node), text)]
        text = sentences.unbulleted(" ".join([first, *rest]))
        return [(_line(node), text)] if text else []

    def _statements(self, node: yaml.Node) -> list[_Item]:
        top = _line(node) + (getattr(node, "style", None) in ("|", ">"))
        return [(top + index, text) for index, text in sentences.unwrapped(self._lines(node))]

    def _lines(self, node: yaml.Node) -> list[str]:
        """Return a scalar's lines as typed, with any `#55` that YAML took for a comment."""
        if _is_null(node):
            return [""]
        source, start, end = self._document.source, node.start_mark, node.end_mark
        if getattr(node, "style", None) == ">":
            return source[start.line + 1 : end.line + bool(end.column and node.value)] or [""]
        if not _is_bare(node):
            return str(node.value).splitlines() or [""]
        lines = source[start.line : end.line + 1]
        rest = lines[-1][end.column :]
        lines[-1] = lines[-1][: end.column]
        lines[0] = " " * start.column + lines[0][start.column :]
        if lines[0].lstrip().startswith(("&", "!")):
            lines = str(node.value).splitlines() or [""]
        if len(node.value) + len(rest) <= LONGEST_TEXT:
            lines[-1] += _not_a_comment(lines[-1], rest)
        return lines

    def _text(self, node: yaml.Node) -> str:
        """Return everything under `node` as one text."""
        if isinstance(node, yaml.ScalarNode):
            lines = self._lines(node)
            if len(lines) == 1:
                return sentences.tidy(lines[0])
            return sentences.listed("", [text for _, text in sentences.unwrapped(lines)])
        if isinstance(node, yaml.MappingNode):
            pairs = self._pairs(node)
            parts = [f"{name}: {self._text(value)}".strip() for _, name, value in pairs]
            return sentences.listed("", parts)
        parts = [text for child in node.value if (text := self._text(child))]
        return ", ".join(parts) if getattr(node, "flow_style", 0) else sentences.listed("", parts)

    def _pairs(self, node: yaml.MappingNode) -> list[_Pair]:
        pairs: list[_Pair] = []
        for key, value in node.value:
            name = sentences.unbulleted(self._text(key))
            cut_at_comma = node.flow_style and _is_null(value) and pairs and _is_bare(pairs[-1][2])
            if cut_at_comma or (
                node.flow_style and _is_null(value) and pairs and name[:1].islower()
            ):
                line, before, start = pairs[-1]
                whole = f"{self._text(start)}, {name}"
                pairs[-1] = (line, before, yaml.ScalarNode("str", whole, key.start_mark, None, "'"))
            else:
                pairs.append((_line(key), name, value))
        return pairs

    def _keyed(self, pairs: list[_Pair]) -> dict[str, Any] | None:
        """Return the keys of a Fact, or None if these are `topic: fact` pairs."""
        if not any(_KEYS.get(name.lower()) == "text" for _, name, _ in pairs):
            return None
        keys = [_key(name) for _, name, _ in pairs]
        flat = all(isinstance(value, yaml.ScalarNode) for _, _, value in pairs)
        if flat and (None in keys or len(set(keys)) < len(keys)):
            return None
        fact: dict[str, Any] = {}
        for key, (line, name, value) in zip(keys, pairs, strict=True):
            if (key or name) in fact:
                raise self._document.refuse(line, f"{name!r} is given twice; keep one")
            if _is_null(value):
                continue
            if key in ("aliases", "questions") and isinstance(value, yaml.SequenceNode):
                commas = key == "questions" and value.flow_style
                fact[key] = (
                    [text for _, text in self._between_commas(value.value)]
                    if commas
                    else [text for child in value.value if (text := self._text(child))]
                )
            elif key == "translations" and isinstance(value, yaml.MappingNode):
                fact[key] = {code: self._text(words) for _, code, words in self._pairs(value)}
            else:
                fact[key or name] = self._text(value)
        return fact if fact.get("text") or not flat else None

    def _mapping(self, node: yaml.MappingNode, in_list: bool) -> list[_Item]:
        pairs = self._pairs(node)
        if (fact := self._keyed(pairs)) is not None:
            return [(_line(node), fact)]
        names = {_KEYS.get(name.lower()) for _, name, _ in pairs}
        nested = not all(isinstance(value, yaml.ScalarNode) for _, _, value in pairs)
        if in_list and nested and names & {"aliases", "questions"} and None not in names:
            raise self._document.refuse(_line(node), "this fact has no `text`; add it")
        return [item for pair in pairs for item in self._topic(*pair)]

    def _topic(self, line: int, name: str, value: yaml.Node) -> list[_Item]:
        topic = name if " " in name else name.replace("_", " ")
        if isinstance(value, yaml.MappingNode) and (fact := self._keyed(self._pairs(value))):
            return [(line, {"label": topic} | fact)]
        if isinstance(value, yaml.SequenceNode) and not topic.endswith("?"):
            items = self.items(value)
            if all(not isinstance(item, str) or sentences.is_sentence(item) for _, item in items):
                return [
                    (n, f"{topic}: {item}" if isinstance(item, str) else item) for n, item in items
                ]
        text = self._text(value)
        if topic.endswith("?") and text:
            return [(line, {"text": text, "questions": [topic]})]
        if not text and " " not in name and name.islower():
            return []  # a key that was left unset
        return [(line, f"{topic}: {text}".strip())]

    def _between_commas(self, nodes: list[yaml.Node]) -> list[_Item]:
        """Read a list in square brackets, where an unquoted sentence is cut at each comma."""
        parts = [(node, item) for node in nodes for item in self._item(node)]
        stops = [isinstance(item, str) and sentences.is_finished(item) for _, (_, item) in parts]
        last_stop = max((index for index, stop in enumerate(stops) if stop), default=-1)
        found: list[_Item] = []
        for index, (node, (line, item)) in enumerate(parts):
            before, so_far = (parts[index - 1][0], found[-1][1]) if index else (None, None)
            if before and isinstance(item, str) and isinstance(so_far, str):
                unquoted = all(
                    _is_bare(n) or isinstance(n, yaml.MappingNode) for n in (before, node)
                )
                touching = node.start_mark.index == before.end_mark.index + 1
                in_number = touching and so_far[-1].isdigit() and item[0].isdigit()
                goes_on = not stops[index - 1] and _goes_on(so_far, item, index <= last_stop)
                if unquoted and (in_number or goes_on) and len(so_far + item) + 2 < LONGEST_TEXT:
                    found[-1] = (found[-1][0], f"{so_far},{'' if in_number else ' '}{item}")
                    continue
            found.append((line, item))
        return found


def _goes_on(so_far: str, part: str, stop_ahead: bool) -> bool:
    both_whole = sentences.is_sentence(so_far) and sentences.is_sentence(part)
    if re.match(r"(?:and|or|but|which|so)\b", part):
        return True
    if not part[0].isupper():
        return so_far[0].isupper() or (stop_ahead and not both_whole)
    listing = sentences.is_sentence(so_far) and (len(part.split()) == 1 or " and " in part)
    return not both_whole and (stop_ahead or listing)


def _not_a_comment(text: str, rest: str) -> str:
    """Return the start of `rest`, the end of a line from its first `#`, that belongs to `text`."""
    kept = ""
    for piece in re.findall(r"\s+#(?:(?!\s+#).)*", rest) if rest.lstrip().startswith("#") else ():
        so_far, tag = text + kept, re.split(r"\s", piece.lstrip()[1:])[0]
        numbered = bool(re.match(r"[A-Za-z]{0,2}-?\d", tag))
        named = bool(re.match(r"[A-Z][a-z]+[A-Z\d]", tag)) or _BEFORE_A_SIGN.search(so_far)
        if not (numbered or named) or (sentences.is_finished(so_far) and piece.startswith("  ")):
            break
        kept += piece
    return kept
