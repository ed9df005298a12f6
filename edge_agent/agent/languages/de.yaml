# German. en.yaml explains the patterns. An umlaut may be typed as "ue" or as "u".

voice: de_DE-thorsten-medium

words:
  filler: ["(ä|ae?)h+m*", "h+m+", "m+h+m+", ach, achso, ach so, aha, oh, na, also]
  assent: [ja, ok, okay, gut, genau, klar, alles klar, verstehe, ich verstehe, in ordnung, super, prima]
  thanks: ["danke( ?(sch(ö|oe?)n|sehr))?", vielen dank, besten dank]
  anybody: [bitte, schnell, sofort, hallo, oh, gott]
  well: [gut, ok, okay, in ordnung, wohl]
  very: [so, sehr, ganz, besonders, wirklich]
  yes_word: [ja, jawohl, genau, richtig, "(das )?stimmt", "nat(ü|ue?)rlich", "ich (glaube|denke) schon"]
  no_word: [nein, nee, "n(ö|oe)", "(eher|lieber|eigentlich|gar|(ü|ue?)berhaupt) nicht", nicht wirklich, "ich (glaube|denke) nicht"]
  halt: ["stopp?", halt, "warten?( sie)?( mal)?", "(einen )?moment( mal)?", ruhe, genug, "(das|es) reicht", "aufh(ö|oe?)ren", "h(ö|oe?)r(en sie)?( bitte)? auf( zu reden)?", "sei(en sie)?( bitte)? (still|ruhig|leise)"]
  farewell: ["tsch(ü|ue?)(ss?|ß)i?", "(auf )?wieder(sehen|schauen)", "bis (bald|dann|sp(ä|ae?)ter|zum n(ä|ae?)chsten mal)", "(einen )?sch(ö|oe?)nen (tag|abend) noch", "(einen )?sch(ö|oe?)nen tag"]

backchannel:
  - (<filler>|<assent>)( (<filler>|<assent>)){0,4}
stop:
  - ((bitte|ok|okay|nein|danke) ){0,2}<halt>( (<halt>|bitte|jetzt|danke)){0,4}
# "Servus" and "ciao" also greet.
goodbye:
  - ((<assent>|<thanks>|und|dann) ){0,4}<farewell>( (und )?(<farewell>|<thanks>)){0,2}
# "Ja" is Polish for "I", but German has no other yes.
says_yes:
  - (<filler> ){0,2}<yes_word>( (<yes_word>|bitte|gerne?|klar|sicher|das|<thanks>)){0,4}
says_no:
  - (<filler> ){0,2}<no_word>( (<no_word>|<thanks>|nicht n(ö|oe?)tig)){0,4}
says_neither:
  - (nein )?(weder noch|kein(e|er|s|es)|nichts|(et)?was anderes|vergiss es|vergessen sie es)( (davon|von (beiden|beidem|denen))){0,1}( <thanks>)?

call_for_help:
  - (<anybody> ){0,3}((zu )?hilfe|(hilf|helft|helfen sie)( bitte)? (mir|uns))( (hilfe|<anybody>))*
  - (<anybody> ){0,3}(ich brauche|wir brauchen|(er|sie) braucht)( (sofort|dringend))? (hilfe|einen (krankenwagen|rettungswagen|notarzt))( <anybody>){0,3}
  - (<anybody> ){0,3}(ruft?|rufen sie|holt?|holen sie)( <anybody>){0,2} (hilfe|(einen|den) (krankenwagen|rettungswagen|notarzt|arzt)|die (polizei|feuerwehr))( <anybody>){0,3}
  - (<anybody> ){0,3}((das|es|dies) ist ein )?notfall
  - ich (kann nicht( mehr)? (atmen|aufstehen)|(bekomme?|kriege?) keine luft( mehr)?|bin( schwer)? verletzt|bin (gest(ü|ue?)rzt|hingefallen)|blute)

says_unwell:
  - nicht (<very> ){0,2}<well>
  - (mir ist|mir geht('s|s| es)|geht('s|s| es) mir|f(ü|ue?)hle mich) (<very> )?(schlecht|(ü|ue?)bel)
  - (?<!nicht )(?<!nichts )(weh|schwindell?ig|schwindlig|verletzt)|(?<!keine )schmerzen
says_well:
  - (mir geht('s|s| es)|geht('s|s| es) mir|ich bin|alles( ist)?) (<very> )?<well>
  - (es )?geht schon|nichts passiert|kein problem|nicht verletzt|unverletzt|brauche keine hilfe
asks_if_well:
  - (geht('s|s| es) (ihnen|dir|euch|allen)|alles|sind sie|bist du|f(ü|ue?)hlen sie sich) <well>
asks_if_hurt:
  - (sind sie|bist du|ist jemand|haben sie sich|hast du dich) verletzt|(haben sie|hast du) schmerzen
  - (brauch\w+|ben(ö|oe?)tig\w+|m(ö|oe?)chte\w*|soll ich)( \S+){0,3} (hilfe|personal|jemanden|arzt|krankenwagen)
choice_filler:
  - <filler>|<thanks>|bitte|der|die|das|den|nummer|option|m(ö|oe?)glichkeit|ja|ich (meine|meinte|nehme|will|m(ö|oe?)chte)
last_option:
  - letzt(er)?e[nrs]?
joins:
  - und( auch| au(ß|ss)erdem)?|au(ß|ss)erdem|sowie
another_day:
  - (?<!guten )(?<!heute )morgen|(ü|ue?)bermorgen|n(ä|ae?)chsten? woche|wochenenden?|weihnacht\w+|ostern|silvester|neujahr
  - (mon|diens|donners|frei|sams|sonn|feier|werk|wochen)tag\w*|mittwoch\w*|sonnabends?
  - um (\d+|halb|eins|zwei|drei|vier|f(ü|ue?)nf|sechs|sieben|acht|neun|zehn|elf|zw(ö|oe?)lf)|\d+ ?uhr
# "Das" is mostly an article, so it points only where no noun follows.
points:
  - dies(e[mnrs]?)?|(das|der|die|den) (da|hier|dort)|das$|(da|dort|hier) (dr(ü|ue?)ben|oben|unten|hinten|vorne?)
  - (was|wer) (ist|sind|steht) (da|dort|hier)$|das f(ü|ue?)r eine?|ich zeige|zeige ich
points_at_nothing:
  - dies(e[mnrs]?) (woche|wochenende|monat|jahr|geb(ä|ae?)ude|ort)
about_the_past:
  - vorhin|soeben|gerade eben|vor (einem (moment|augenblick)|einer (minute|sekunde|weile)|kurzem)|erinner(n|st)|passiert$
  - (hatte|trug|hielt|zeigte|sagte|war) (ich|er)|ich (hatte|trug|hielt|zeigte|sagte)
  - (habe?|hat|haben) (ich|er|sie|wir)( \S+){0,6} (gezeigt|gehalten|getragen|gesagt|gefragt|gesehen)

numbers: ["null", eins, zwei, drei, vier, fünf, sechs, sieben, acht, neun, zehn]
options:
  - [eins, ein, eine, einer, erste, erster, erstes, ersten, erstens, erstere, ersteres]
  - [zwei, zwo, zweite, zweiter, zweites, zweiten, zweitens]
  - [drei, dritte, dritter, drittes, dritten, drittens]
weekdays: [Montag, Dienstag, Mittwoch, Donnerstag, Freitag, Samstag, Sonntag]
months: [Januar, Februar, März, April, Mai, Juni, Juli, August, September, Oktober, November, Dezember]

phrases:
  greeting: Guten Tag! Wie kann ich Ihnen helfen?
  goodbye: Auf Wiedersehen!
  apology: Entschuldigung, da ist etwas schiefgegangen. Bitte versuchen Sie es noch einmal.
  relief: Das freut mich.
  acknowledgement: In Ordnung.
  unknown: Das weiß ich leider nicht. Bitte wenden Sie sich an das Personal.
  rest_unknown: Den Rest kann ich leider nicht beantworten.
  ask_one: "Meinen Sie {option}?"
  ask_which: "Meinen Sie {options}, oder {last}?"
  option: "{number}: {label}"
  option_place: Standort
  option_hours: Öffnungszeiten
  option_time: Uhrzeiten
  option_price: Preise
  open: Zurzeit ist geöffnet.
  closed: Zurzeit ist geschlossen.
  time: "Es ist {hour}:{minute} Uhr. Heute ist {weekday}, der {day}. {month} {year}."
  check_in: Brauchen Sie jetzt sofort Hilfe?
  "yes": "Ja"
  "no": "Nein"
  carry_on: In Ordnung. Sagen Sie mir Bescheid, wenn sich das ändert.
  emergency: ""
  calling: Ich versuche, das Personal zu erreichen. Rufen Sie auch laut um Hilfe, und wählen Sie bei Lebensgefahr den Notruf.
  unreached: Ich kann das Personal nicht erreichen. Wenn jemand Hilfe braucht, rufen Sie laut um Hilfe oder wählen Sie den Notruf.
  told: Das Personal wurde benachrichtigt.
  seen: Jemand vom Personal hat den Ruf gesehen.
  staff: Ich bitte jemanden vom Personal, herzukommen.
  staff_unreached: Ich kann von hier aus kein Personal rufen. Bitte sprechen Sie jemanden vom Personal in der Nähe an.
  medical: Ich kann keinen medizinischen Rat geben. Bitte fragen Sie einen Arzt, eine Pflegekraft oder in einer Apotheke. Wenn es ein Notfall ist, sagen Sie es mir.
  legal: Ich kann keine Rechtsberatung geben. Bitte wenden Sie sich an einen Anwalt oder eine Beratungsstelle.
  private: Über andere Personen kann ich keine Auskunft geben. Bitte wenden Sie sich an das Personal.
  judge: Ich stelle keine Vermutungen über Alter, Gesundheit oder Herkunft von Menschen an.
  rules: Das kann ich nicht tun. Ich kann Fragen zu diesem Ort beantworten.
  declined: Dabei kann ich leider nicht helfen. Bitte wenden Sie sich an das Personal.
  thanks: Gern geschehen.
  abilities: Ich kann Fragen zu diesem Ort beantworten, Ihnen die Uhrzeit sagen und beschreiben, was meine Kamera sieht.
  abilities_without_facts: Ich kann Ihnen die Uhrzeit sagen und beschreiben, was meine Kamera sieht.
  abilities_staff: Ich kann auch jemanden vom Personal rufen.
  identity: Ich bin das Infoterminal hier. Ich bin ein Computer, kein Mensch.
  privacy: Ich nutze eine Kamera und ein Mikrofon, um Ihnen zu antworten, und speichere weder Bilder noch Ton. Ob Fragen protokolliert werden, kann Ihnen das Personal sagen.
  chat: Ich helfe Ihnen gern. Fragen Sie mich, was Sie über diesen Ort wissen möchten.
  nothing_to_repeat: Ich habe noch nichts gesagt. Wie kann ich Ihnen helfen?
  no_camera: Ich kann im Moment nichts sehen.
  too_long: Das ist mir leider zu lang. Bitte fragen Sie etwas kürzer.
