"""English word lists and sample questions for `fact_finder.py`."""

# Stop words, which say nothing of what a question is about.
STOP_WORDS = frozenset(
    """a about all also am an and any anything anywhere are around at available be been bring but by
    can can't could day did do does don't excuse find floor for from get give go got has have hello
    here hi how i i'd i'm if in is it it's its know like located look looking many may me much my
    near nearby nearest need next no not now of okay on one or our out please pm possible put room
    should so some something somewhere sorry take tell that the their them there there's these they
    this time times to today up us use want was way we what what's when when's where where's which
    who who's why will with would you your allow allowed permitted leave""".split()  # noqa: SIM905
)
# Words for the site itself, which a question can name without being about any one fact.
PLACES = frozenset(
    """airport building campus center centre clinic gallery hospital hotel library mall museum
    office place school station store""".split()  # noqa: SIM905
)
# Groups of words to treat as synonyms, since their embeddings are too far apart.
SAME = tuple(
    frozenset(group.split())
    for group in (
        "open opens opening close closes closed closing shut hours",
        "toilet toilets restroom restrooms bathroom bathrooms washroom washrooms loo lavatory wc",
        "wifi internet wireless online",
        "cafe cafeteria canteen restaurant coffee tea eat food lunch snack snacks drink hungry",
        "lift lifts elevator elevators",
        "ticket tickets admission entry",
        "cost costs price prices pay fee fees charge fine expensive",
        "child children kid kids toddler toddlers",
        "photo photos photography photograph photographs picture pictures camera",
        "park parking car garage",
        "coat coats jacket jackets bag bags backpack luggage cloakroom locker lockers",
        "dog dogs pet pets animal animals",
        "atm cash",
        "wheelchair wheelchairs disabled accessible accessibility",
        "book reserve booked booking reservation appointment",
    )
)
# Questions like these go to the model: they are about what it sees or itself, or are small talk.
NOT_ABOUT_THE_SITE = (
    "What do you see?",
    "Can you see me?",
    "Describe the scene in detail.",
    "What colour is this?",
    "What colour are my clothes?",
    "What am I wearing?",
    "Am I wearing a hat or glasses?",
    "What do I look like?",
    "Do you like my outfit?",
    "What am I doing?",
    "What am I holding in my hand?",
    "What is this?",
    "What is that thing on the table?",
    "What is behind me?",
    "Who is next to me?",
    "How many people can you see?",
    "How many fingers am I holding up?",
    "What kind of room am I in?",
    "What did I just do?",
    "Read this for me.",
    "Hello.",
    "Good morning.",
    "How are you?",
    "Who are you?",
    "What is your name?",
    "My name is…",
    "What can you do?",
    "Tell me a joke.",
    "Thank you.",
    "Yes.",
    "No.",
    "Say that again.",
    "Goodbye.",
)
