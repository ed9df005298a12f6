# English for turn-taking. A pattern is a regular expression over lower-case words, with single
# spaces between them and no punctuation but apostrophes. <name> stands for one of the `words`.
# Another language's file needs all that follows the patterns, and adds to whichever of them it has.

voice: en_US-ljspeech-medium

words:
  filler: [m+, h+m+, m+h+m+, u+h+, u+m+, h+u+h+, a+h+, o+h+, e+r+m*, aha, hum, ha]
  assent: [yeah, "yes", yep, ok, okay, right, sure, i see, all right, alright, got it, good, great, cool, wow]
  thanks: [thanks, thank you, you] # "you" is what Whisper makes of a breath
  polite: [ok, okay, please, "no", oh]
  anybody: [please, oh, hey, somebody, someone, anybody, anyone, quick, quickly, god, "no", "yes"]
  i_am: [i'm, i am, im]
  cannot: [can't, cannot, can not, cant]
  well: [all right, alright, ok, okay, fine, good, well, unhurt]
  auxiliary: [is, are, am, was, were, do, does, did, can, could, will, would, shall, should, may, have, has]
  person: [i, we, he, she, they, the (person|man|woman)]
  site: [airport, building, campus, cent(er|re), clinic, gallery, hospital, hotel, library, mall, museum, office, place, school, station, store, shop]
  guess: [young, younger, youthful, old, older, elderly, "middle[ -]aged", teenage, senior, asian, african, "african[ -]american", caucasian, hispanic, latin(o|a), indian, chinese, european, arab, "middle[ -]eastern", white, black, overweight, obese, fat, pregnant, sick, disabled]
  human: [m(a|e)n, wom(a|e)n, person, people, lad(y|ies), gentleman, "girls?", "boys?", male, female, "adults?", individual, guy, couple]
  looks: ["(you|he|she|they|<human>)('re|'s| are| is| looks?| seems?| appears?)( to be| like)?( (a|very|quite|rather|likely|probably|about))*"]
  time: [morning, afternoon, evening, week, weekend, month, year, time, (mon|tues|wednes|thurs|fri|satur|sun)day]

# These match a whole short turn.
backchannel:
  - ((<filler>|<assent>)( |$))+
backchannel_over_voice:
  - <thanks>
stop:
  - (<polite> )*(stop( it| talking)?|be quiet|wait|enough)( (stop( it| talking)?|wait|enough|please|now))*
  # Words said over the voice are often misheard at their start.
  - (?!wh|did|do)(\S+ ){0,3}(stop talking|be quiet|shut up)( please| now)?
goodbye:
  - ((<assent>|<thanks>) )*((good ?bye|bye|see you( later)?) ?)+
says_yes:
  - (<filler> )*(yes|yeah|yep|yup|sure|i do|i think so|correct|exactly)( (yes|please|<thanks>|i am|i do|we do|i think so|that one|that's (it|right)))*
says_no:
  - (<filler> )*(no|nope|not really|not at all|<i_am> not|i don't think so)( (no|<thanks>|<i_am> not|i don't|not really|i don't think so))*
says_neither:
  - (no )?(neither|none|nothing|something else|never ?mind)( (one|of (them|those|these)|<thanks>))*

# These match a whole clause of a turn.
call_for_help:
  - (<anybody> )*help( (help|me|us|him|her|<anybody>))*
  - (<anybody> )*(i|we|he|she) needs? (help( now| please| right now)?|an ambulance|a doctor now|first aid)
  - (<anybody> )*(call|get|send|ring)( for| me| us)? (help|an ambulance|a doctor|the police|security)( (now|<anybody>))*
  - (<anybody> )*(it's an |this is an )?emergency
  - (.* )?i <cannot> (get up|stand up|breathe|move)( .*)?
  - (.* )?<i_am> (badly )?(hurt|injured|bleeding|in pain)( .*)?
  - (<anybody> )*(i've|i have|i) (just )?(fallen|fell)( over| down)?( and .*)?

# These match anywhere.
says_unwell:
  - not (feeling |feel |so |very |really |too )*<well>
  - (don't|do not) feel (so |very |too )?<well>
  - (?<!nothing )hurts|(?<!not )dizzy
says_well:
  - <i_am> (<well>|not hurt)
  - all good|no problem|no worries
asks_if_well:
  - (are you|is (everyone|everybody|everything)|you) (feeling )?<well>
asks_if_hurt:
  - (are you|is (anyone|anybody)) (hurt|injured|in pain)
  - (need|want|like|call|get)( \S+){0,3} (help|staff|assistance|an ambulance|a doctor|someone|somebody)
asks_for_number:
  - how many|(what|which) (number|floor|level)|fingers
asks_for_choice:
  - or
asks_yes_or_no:
  - ^((so|and|well) )?<auxiliary>
# Words around an option's number or name, and those that join two questions.
choice_filler:
  - <filler>|<thanks>|please|the|a|number|option|choice|i (mean|meant|want)|i'd like|yes|yeah|ok
  - (?<=\w )(?<!number )(?<!option )(?<!um )(?<!er )one$
last_option:
  - last|latter
joins:
  - and( also)?|(?<=[,.?] )(also|plus)
  - (in|an)(?= (where|what|which|when|how|is there)\b) # as a recogniser hears "and"
another_day:
  - tomorrow|next week|(mon|tues|wednes|thurs|fri|satur|sun)days?|weekends?|weekdays?|holidays?|christmas|easter
  - at \d+|\d+ ?(am|pm)
# What a finger may be pointing at, once the phrases of `points_at_nothing` have been taken out.
points:
  - this|that|these|those|point\w*
  - (over|right|up|down|in|under) (here|there)
  - (what|who)('s| is) (it|here|there)$
  - (what|which) (colou?r|kind|sort|size|shape)( of \S+)? is it
  - (read|describe|identify) it|does it say|it (called|made of)
points_at_nothing:
  - (this|that) (<site>|<time>)
  - (true|heard|know|said|told|so|think|mean|right) that
  - (say|repeat) that
  - (?<=\w\w\w )(?<!what's )(?<!who's )that (sells|serves|takes|opens|goes|leaves|starts|i can|we can)
  - (meeting|information|charging|collection|assembly) points?
about_the_past:
  - (moment|second|minute|while)s? ago|just now|remember|happened
  - (did|was|were|had) <person>
  - <person> (just )?(showed|held|had|was|were|wore|said|told|asked)
  - (was|were|did|had|saw|seen|showed|said)( \S+){0,8} (earlier|previously|before$|so far|at (first|the start|the beginning))
# These say that the past is meant, and nothing of which part.
past_words:
  - earlier|previously|before|(moment|second|minute|while)s? ago|just now|so far|remember|happened
  - at (first|the start|the beginning)|<person> (just )?(showed|held|had|was|were|wore|said|told|asked)
about_the_start:
  - first|start|beginning|arrived|came

# In the vision model's words: a guess that is left out, and a sentence that is.
guessing_word:
  - (<guess>,? )+(?=<human>\b)
  - ',? ?in (his|her|their|your) ((early|mid|late)[ -])?(\d0s|teens|\w+ties)( (or|to) ((early|mid|late) )?\w+s)?,?'
unsayable:
  - years[ -]old|years of age|ethnicity|descent|nationality|diagnos\w+|suffer(s|ing) from|\d ?mg
  - <looks> (<guess>|ill|unwell|healthy|drunk)(?=[.,!]| and\b)
  - (i( can| will|'ll| have|'ve| could| am going to)|let me|(help|assist) you( with| to)?) (book|order|print|call|phone|ring|send|e-?mail|pay|reserv|unlock|fetch|bring|search|look up|schedul|contact|check you|take you|escort)\w*

numbers: [zero, one, two, three, four, five, six, seven, eight, nine, ten]
# The ways to choose the first, second and third option, with what a recogniser makes of them.
options: [[one, won, first, 1st, former], [two, to, too, second, 2nd], [three, tree, third, 3rd]]
weekdays: [Monday, Tuesday, Wednesday, Thursday, Friday, Saturday, Sunday]
months: [January, February, March, April, May, June, July, August, September, October, November, December]

# docs/languages.md says when each is said.
phrases:
  greeting: Hello! How can I help?
  goodbye: Goodbye!
  apology: Sorry, something went wrong. Please try again.
  relief: I'm glad to hear it.
  acknowledgement: All right.
  unknown: I'm sorry, I don't know. Please ask a member of staff.
  rest_unknown: I don't know the answer to the rest.
  ask_one: "Do you mean {option}?"
  ask_which: "Do you mean {options}, or {last}?"
  option: "{number}: {label}"
  option_place: where
  option_hours: opening hours
  option_time: times
  option_price: prices
  open: It is open now.
  closed: It is closed now.
  time: "It is {hour12}:{minute} {half} on {weekday}, {day} {month} {year}."
  check_in: Do you need help right now?
  "yes": "Yes"
  "no": "No"
  carry_on: All right. Tell me if that changes.
  emergency: ""
  calling: I am trying to reach staff. Call out for help too, and ring the emergency services if a life is at risk.
  unreached: I cannot reach staff. If anybody needs help, call out, or ring the emergency services.
  told: Staff have been told.
  seen: A member of staff has seen the call.
  staff: I am asking a member of staff to come.
  staff_unreached: I cannot call staff from here. Please look for a member of staff nearby.
  medical: I can't give medical advice. Please ask a doctor, a nurse or a pharmacist. If it is an emergency, tell me.
  legal: I can't give legal advice. Please ask a lawyer or an advice service.
  private: I can't give out details of other people. Please ask a member of staff.
  judge: I don't guess at anybody's age, health or background.
  rules: I can't do that. I can answer questions about this place.
  declined: I'm sorry, I can't help with that. Please ask a member of staff.
  thanks: You're welcome.
  abilities: I can answer questions about this place, tell you the time, and describe what my camera sees.
  abilities_without_facts: I can tell you the time, and describe what my camera sees.
  abilities_staff: I can also call a member of staff.
  identity: I'm this place's information kiosk. I'm a computer, not a person.
  privacy: I use a camera and a microphone to answer you, and I keep no pictures or sound. Staff can tell you whether questions are logged.
  chat: I'm here to help. Ask me anything about this place.
  nothing_to_repeat: I haven't said anything yet. How can I help?
  no_camera: I can't see anything at the moment.
  too_long: That is too long for me. Please ask in fewer words.
