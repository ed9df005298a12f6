"""Invented sites, with questions about them. The labels are model-labelled.

A question's label is the index of the fact that answers it, SILENT, or MODEL for one that is not
about the site. The rules in `memory/facts.py` were tuned on the first two; the third was held out.
"""

from dataclasses import dataclass

SILENT, MODEL = -1, -2


@dataclass(frozen=True)
class Site:
    facts: tuple[str, ...]
    questions: dict[str, int]


MUSEUM = Site(
    (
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
    ),
    {
        "When do you open?": 0,
        "What time do you close?": 0,
        "Are you open on Monday?": 0,
        "What are the opening hours?": 0,
        "Where is the bathroom?": 1,
        "I need the restroom.": 1,
        "Where can I get a coffee?": 2,
        "Is there somewhere to eat?": 2,
        "How much does it cost to get in?": 3,
        "Do kids have to pay?": 3,
        "Is there internet here?": 4,
        "What's the wifi password?": 4,
        "Where is the elevator?": 5,
        "When is the next tour?": 6,
        "Where can I put my jacket?": 7,
        "Can I leave my backpack somewhere?": 7,
        "Can I take pictures?": 8,
        "Where can I park?": 9,
        "Is parking free?": 9,
        "Which floor is the cafe on?": 2,
        "Is there a pharmacy nearby?": SILENT,
        "Where is the gift shop?": SILENT,
        "Can I bring my dog?": SILENT,
        "Who is the director of the museum?": SILENT,
        "When is the next train to London?": SILENT,
        "Do you have a swimming pool?": SILENT,
        "When was the museum built?": SILENT,
        "Where is the nearest cash machine?": SILENT,
        "What's your phone number?": SILENT,
        "What colour is my shirt?": MODEL,
        "What am I holding?": MODEL,
        "Describe what you see.": MODEL,
        "How many people are here?": MODEL,
        "Which room am I in?": MODEL,
        "How are you today?": MODEL,
        "Do you like my coat?": MODEL,
        "Thank you very much.": MODEL,
    },
)

CLINIC = Site(
    (
        "opening hours: Monday to Friday, 8:00 to 18:00",
        "pharmacy: ground floor, next to the main entrance",
        "X-ray is in room 214 on the second floor.",
        "Visiting hours on the wards are 2 pm to 8 pm.",
        "Blood tests are taken in room 12, with no appointment.",
        "The number 7 bus to the town centre stops outside every 15 minutes.",
        "Smoking is not allowed anywhere on the grounds.",
        "Wheelchairs can be borrowed at reception.",
        "lost property: ask at the security office",
    ),
    {
        "What time do you open?": 0,
        "Are you open on Saturday?": 0,
        "Where can I pick up my prescription?": 1,
        "Where's the pharmacy?": 1,
        "How do I get to radiology?": 2,
        "When can I visit my mother?": 3,
        "Do I need to book a blood test?": 4,
        "How do I get to town?": 5,
        "Can I have a cigarette outside?": 6,
        "My father can't walk far, do you have a wheelchair?": 7,
        "I lost my phone.": 8,
        "Where are the toilets?": SILENT,
        "Is there a café?": SILENT,
        "How much is parking?": SILENT,
        "What is the Wi-Fi password?": SILENT,
        "Which floor is the maternity ward on?": SILENT,
        "Is there a dentist here?": SILENT,
        "Where is the chapel?": SILENT,
        "Am I wearing glasses?": MODEL,
        "What is behind me?": MODEL,
        "What's your name?": MODEL,
        "What is on the table?": MODEL,
        "Hello.": MODEL,
    },
)

LIBRARY = Site(
    (
        "The library is open from 10 am to 7 pm on weekdays, and until 4 pm on Saturdays.",
        "Children's books are on the ground floor, to the right.",
        "You can borrow up to 12 books for three weeks.",
        "Printing costs 10 cents a page, at the machines by the stairs.",
        "To join, bring photo ID to the front desk. Membership is free.",
        "Books can be returned at any hour through the slot by the front door.",
        "The restrooms are on the second floor.",
        "Study rooms can be booked at the front desk for two hours.",
        "Story time for toddlers is on Wednesdays at 11 am.",
        "The late fee is 25 cents a day.",
    ),
    {
        "When does the library close?": 0,
        "Are you open on Saturday?": 0,
        "Where are the books for kids?": 1,
        "Which floor has the children's section?": 1,
        "How many books can I take out?": 2,
        "How long can I keep a book?": 2,
        "Can I print something?": 3,
        "How much is printing?": 3,
        "How do I become a member?": 4,
        "Does it cost anything to join?": 4,
        "Where do I return books?": 5,
        "Can I bring a book back at night?": 5,
        "Where is the toilet?": 6,
        "Is there a bathroom?": 6,
        "Can I reserve a study room?": 7,
        "Is there a quiet room to work in?": 7,
        "When is story time?": 8,
        "Do you have anything on for toddlers?": 8,
        "What is the fine for an overdue book?": 9,
        "How much is the late fee?": 9,
        "Where can I park my car?": SILENT,
        "Do you have Wi-Fi?": SILENT,
        "Is there a coffee shop?": SILENT,
        "Can I bring my dog in?": SILENT,
        "Who designed the building?": SILENT,
        "Where is the nearest bus stop?": SILENT,
        "Is there a lift?": SILENT,
        "Do you sell stamps?": SILENT,
        "What colour is my jacket?": MODEL,
        "What is in my hand?": MODEL,
        "Can you see me?": MODEL,
        "Good morning!": MODEL,
    },
)

SITES = {"museum": MUSEUM, "clinic": CLINIC, "library (held out)": LIBRARY}
