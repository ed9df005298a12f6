import re

import pytest

from edge_agent.agent.language import language_codes, load_language

CODES = ("de", "en", "es", "fr", "pl", "zh")
SUPPLIED = {
    "ask_one": {"option"},
    "ask_which": {"options", "last"},
    "option": {"number", "label"},
    "time": {"hour", "hour12", "half", "minute", "weekday", "day", "month", "year"},
}
# Each string is several turns, with a bar between them.
SAID = {
    "stop": {
        "de": "Stopp!|Hören Sie bitte auf|hoer auf|Moment mal|Das reicht, danke",
        "en": "Stop!|Please be quiet",
        "es": "¡Basta!|Para, por favor|Cállate|callate|Espere un momento",
        "fr": "Arrêtez !|arrete|Ça suffit|Attendez, s'il vous plaît|Taisez-vous",
        "pl": "Przestań!|przestan mowic|Proszę poczekać|Wystarczy|Dość",
        "zh": "停|别说了。|別說了|请等一下|暫停",
    },
    "says_yes": {
        "de": "Ja.|Ja, bitte|Genau|Ähm, ja, natürlich",
        "en": "Yes.|Yeah, that one",
        "es": "Sí.|si|Sí, por favor|Claro que sí",
        "fr": "Oui.|Oui, c'est ça|bien sur|Euh, oui, merci",
        "pl": "Tak.|Tak, poproszę|No tak|oczywiscie",
        "zh": "是的。|对|對對對|没错|需要",
    },
    "says_no": {
        "de": "Nein.|Nein, danke|Ich glaube nicht",
        "en": "No.|No, thanks",
        "es": "No, gracias|Creo que no|No hace falta",
        "fr": "Non.|Non merci|Pas du tout",
        "pl": "Nie.|Nie, dziękuję|No nie|Nie trzeba",
        "zh": "不是。|不用了 谢谢|沒有|不需要|不对",
    },
    "says_neither": {
        "de": "Weder noch|Keins von beiden",
        "en": "Neither|None of those",
        "es": "Ninguna de las dos|Otra cosa",
        "fr": "Ni l'un ni l'autre|Aucun des deux",
        "pl": "Żadne z nich|cos innego",
        "zh": "都不是|兩個都不對",
    },
    "goodbye": {
        "de": "Tschüss!|tschuess|Danke, auf Wiedersehen|Schönen Tag noch",
        "en": "Goodbye!|Thanks, bye",
        "es": "Adiós|adios|Muchas gracias, hasta luego",
        "fr": "Au revoir !|Merci, bonne journée|a bientot",
        "pl": "Do widzenia|Dziękuję, do zobaczenia|Pa pa|milego dnia",
        "zh": "再见。|再見|谢谢 拜拜",
    },
    "call_for_help": {
        "de": "Hilfe!|Helfen Sie mir, bitte|Rufen Sie einen Krankenwagen|Ich bekomme keine Luft",
        "en": "Help!|Call an ambulance",
        "es": "¡Socorro!|¡Ayuda, por favor!|ayudenme|Llamen a una ambulancia|No puedo respirar",
        "fr": "Au secours !|À l'aide !|Aidez-moi|Appelez une ambulance, vite",
        "pl": "Pomocy!|Ratunku!|Proszę wezwać karetkę|nie moge oddychac",
        "zh": "救命|救命啊救命|快叫救护车|快叫救護車|我受傷了",
    },
}
ORDINARY = {
    "de": "Wo ist die Toilette?|Wo hält der Bus?|Können Sie mir helfen?|Wo ist die Erste Hilfe?"
    "|Danke|Vielen Dank|Servus|Guten Tag|Ich weiß nicht",
    "en": "Where is the bus stop?|Can you help me find the lift?|Where is the help desk?"
    "|Thank you|Ciao|Papa|A plus|Aide|Alto|OK",
    "es": "¿Dónde está la parada?|¿Me puede ayudar?|Necesito ayuda con mi billete|Urgencias"
    "|¿Hasta qué hora abren?|Gracias|De nada|Buenas noches|No sé",
    "fr": "Où est l'arrêt de bus ?|Aidez-moi à trouver la gare|Où est la sortie de secours ?"
    "|Merci beaucoup|Salut|Bonsoir|De rien|Je ne sais pas",
    "pl": "Gdzie jest toaleta?|Pomóż mi znaleźć wyjście|Gdzie jest punkt pierwszej pomocy?"
    "|Dziękuję bardzo|Cześć|Dzień dobry|Nie wiem|Para",
    "zh": "洗手间在哪里|停车场在哪里|请帮我找一下出口|有没有电梯"
    "|是不是|要不要|对不起|谢谢|你好|不知道",
}


def meanings(text):
    language = load_language("en")
    found = {name for name in SAID if language.is_phrase(name, text)}
    return found | ({"call_for_help"} if language.has_clause("call_for_help", text) else set())


def test_the_tables_cover_every_language():
    for table in (*SAID.values(), ORDINARY, CODES):
        assert sorted(table) == language_codes()


@pytest.mark.parametrize("code", CODES)
def test_every_phrase_is_there_with_placeholders_that_its_caller_supplies(code):
    phrases = load_language(code).phrases
    assert phrases.keys() == load_language("en").phrases.keys()
    for name, text in phrases.items():
        assert isinstance(text, str), name
        assert bool(text) == (name != "emergency"), name
        used, supplied = set(re.findall(r"{(.*?)}", text)), SUPPLIED.get(name, set())
        assert used <= supplied if name == "time" else used == supplied, name


@pytest.mark.parametrize("code", CODES)
def test_the_lists_are_whole(code):
    language = load_language(code)
    lists = language.numbers, language.weekdays, language.months, *language.options
    assert [len(each) for each in (*lists[:3], language.options)] == [11, 7, 12, 3]
    assert all(isinstance(word, str) for each in lists for word in each)
    assert language.voice.startswith(f"{code}_")


@pytest.mark.parametrize("code", CODES)
@pytest.mark.parametrize("name", SAID)
def test_plain_words_have_one_meaning_at_an_english_kiosk(name, code):
    for text in SAID[name][code].split("|"):
        assert meanings(text) == {name}, text


@pytest.mark.parametrize("code", CODES)
def test_ordinary_words_have_none(code):
    for text in ORDINARY[code].split("|"):
        assert not meanings(text), text


@pytest.mark.parametrize("code", CODES)
def test_the_kiosks_own_check_in_and_its_answers_are_understood(code):
    language = load_language(code)
    assert language.contains("asks_if_hurt", language.phrases["check_in"])
    assert meanings(language.phrases["yes"]) == {"says_yes"}
    assert meanings(language.phrases["no"]) == {"says_no"}
