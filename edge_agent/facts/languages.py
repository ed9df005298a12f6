"""The names that a table's header may give a language."""

import re

_NAMES = {
    "ar": "arabic العربية",
    "bg": "bulgarian български",
    "bn": "bengali বাংলা",
    "ca": "catalan català",
    "cs": "czech čeština",
    "cy": "welsh cymraeg",
    "da": "danish dansk",
    "de": "german deutsch",
    "el": "greek ελληνικά",
    "en": "english",
    "es": "spanish español espanol castellano",
    "fa": "persian farsi فارسی",
    "fi": "finnish suomi",
    "fr": "french français francais",
    "ga": "irish gaeilge",
    "he": "hebrew עברית",
    "hi": "hindi हिन्दी",
    "hr": "croatian hrvatski",
    "hu": "hungarian magyar",
    "id": "indonesian",
    "it": "italian italiano",
    "ja": "japanese 日本語",
    "ko": "korean 한국어",
    "nl": "dutch nederlands",
    "no": "norwegian norsk",
    "pa": "punjabi",
    "pl": "polish polski",
    "pt": "portuguese português portugues",
    "ro": "romanian română",
    "ru": "russian русский",
    "sk": "slovak slovenčina",
    "so": "somali",
    "sv": "swedish svenska",
    "sw": "swahili kiswahili",
    "th": "thai ไทย",
    "tr": "turkish türkçe",
    "uk": "ukrainian українська",
    "ur": "urdu اردو",
    "vi": "vietnamese",
    "zh": "chinese mandarin 中文",
}
_CODES = {name: code for code, names in _NAMES.items() for name in names.split()}
# As headers, these codes more often mean an identifier, a number, a day or a country.
_CODES |= {code: code for code in _NAMES if code not in ("id", "no", "th", "uk", "hr")}
_AROUND = {"text", "fact", "answer", "translation", "in", "description", "notes"}


def language_of(header: str) -> str | None:
    """Return the code for a header such as "de", "German", "Answer (Deutsch)" or "pt-BR"."""
    header = re.sub(r"^([a-z]{2})[-_][a-z]{2}$", r"\1", header.lower())
    codes = {
        _CODES.get(word) for word in re.split(r"[\s_()/:-]+", header) if word not in {"", *_AROUND}
    }
    return codes.pop() if len(codes) == 1 else None
