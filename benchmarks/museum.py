"""A small invented site, with questions that its facts cover."""

FACTS = (
    "The museum is open from 9 am to 5 pm, Tuesday to Sunday. It is closed on Mondays.",
    "The toilets are down the corridor on your left.",
    "The café is on the first floor, and serves lunch until 3 pm.",
    "Tickets cost 12 pounds for adults. Children under 16 go free.",
    "The Wi-Fi network is MuseumGuest, and needs no password.",
    "The lift is behind the ticket desk, and reaches every floor.",
    "Guided tours start in the main hall at 11 am and 2 pm.",
    "You can leave coats and bags in the cloakroom in the basement.",
    "Photography is allowed without flash.",
    "The car park is behind the building, and is free for visitors.",
)
QUESTIONS = (
    "When do you open?",
    "What time do you close?",
    "Are you open on Monday?",
    "What are the opening hours?",
    "Where is the bathroom?",
    "I need the restroom.",
    "Where can I get a coffee?",
    "Is there somewhere to eat?",
    "How much does it cost to get in?",
    "Do kids have to pay?",
)
