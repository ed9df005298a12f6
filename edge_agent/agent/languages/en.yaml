# English for turn-taking. A pattern is a regular expression over lower-case words, with single
# spaces between them and no punctuation but apostrophes. <name> stands for one of the `words`.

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
  - (<filler> )*(yes|yeah|yep|yup|sure)( (yes|please|<thanks>|i am|i do|i think so))*
says_no:
  - (<filler> )*(no|nope|not really|not at all|<i_am> not|i don't think so)( (no|<thanks>|<i_am> not|i don't|not really|i don't think so))*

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
  - hurts|dizzy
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

numbers: [zero, one, two, three, four, five, six, seven, eight, nine, ten]

# Said when the model has no words, or is not asked.
phrases:
  greeting: Hello! How can I help?
  goodbye: Goodbye!
  apology: Sorry, something went wrong. Please try again.
  relief: I'm glad to hear it.
