# French. en.yaml explains the patterns. Accents may be left out.

voice: fr_FR-siwis-medium

words:
  filler: ["h?e+u+h*", "h+u*m+", "a+h+", oh, ben, bah, eh bien, alors]
  assent: [oui, ouais, ok, okay, d'accord, bon, bien, "tr[eè]s bien", je vois, entendu, compris, parfait, super, "voil[aà]"]
  thanks: ["merci( beaucoup| bien)?", "je (vous|te) remercie"]
  please: ["s'?il (vous|te) pla[iî]t", svp, stp]
  anybody: [<please>, vite, oh, mon dieu, quelqu'un]
  very: ["tr[eè]s", trop, si, vraiment, du tout]
  yes_word: [oui, ouais, "bien s[uû]r", exactement, "tout [aà] fait", absolument, "c'est (bien )?([cç]a|cela|exact)", "je (crois|pense) que oui"]
  no_word: [non, pas du tout, pas vraiment, "je (ne )?(crois|pense) pas", "je (crois|pense) que non"]
  halt: [stop, "arr[eê]te[rz]?( de parler)?", "attend(s|ez)", "un (instant|moment)", silence, chut, "([cç]a )?suffit", assez, tais toi, taisez vous]
  farewell: [au revoir, adieu, "[aà] (bient[oô]t|plus tard|demain|la prochaine|tout [aà] l'heure)", "bonne (fin de )?(journ|soir)[eé]e"]

backchannel:
  - (<filler>|<assent>)( (<filler>|<assent>)){0,4}
stop:
  - ((<please>|ok|bon|non|merci) ){0,2}<halt>( (<halt>|<please>|maintenant|merci)){0,4}
# "Salut", "bonsoir" and "ciao" also greet, and "à plus" without its accent is a mark at school.
goodbye:
  - ((<assent>|<thanks>|allez|et) ){0,4}<farewell>( (et )?(<farewell>|<thanks>)){0,2}
says_yes:
  - (<filler> ){0,2}<yes_word>( (<yes_word>|<please>|<thanks>|volontiers|je veux bien)){0,4}
says_no:
  - (<filler> ){0,2}<no_word>( (<no_word>|<thanks>)){0,4}
says_neither:
  - (non )?(aucune?( des (deux|trois))?|ni l'une? ni l'autre|rien( de tout [cç]a)?|autre chose|laissez? tomber)( <thanks>)?

# "Aide" is an English word, and "urgences" a place in a hospital.
call_for_help:
  - (<anybody> ){0,3}(au secours|[aà] l'? ?aide|aidez? (moi|nous))( (au secours|[aà] l'aide|aidez? moi|<anybody>))*
  - (<anybody> ){0,3}(j'ai|on a|nous avons|(il|elle) a) besoin (d'aide|d'une ambulance|de secours)( <anybody>){0,3}
  - (<anybody> ){0,3}appel(ez|le) (une ambulance|un m[eé]decin|les (secours|pompiers)|la police|le samu)( <anybody>){0,3}
  - (<anybody> ){0,3}c'est une urgence
  - je (ne )?peux (pas|plus) (respirer|me (re)?lever|bouger)|je n'arrive (pas|plus) [aà] (respirer|me (re)?lever)|je suis (bless|tomb)[eé]e?|je saigne

says_unwell:
  - pas (<very> ){0,2}bien|(va|vais) (pas|plus)(?! mal)
  - (j'ai|fait|va|vais|sens) (<very> )?mal|vertiges?|t[eê]te (qui )?tourne|suis bless[eé]e?
says_well:
  - "[cç]a (va|ira)|(je vais|tout va|je me sens) (tr[eè]s )?bien"
  - je n'ai rien|pas bless[eé]e?|pas de (probl[eè]me|souci|mal)|pas besoin d'aide
asks_if_well:
  - "[cç]a va|(allez vous|vous allez|vas tu|tu vas|tout va|tout le monde va|sentez( vous)?)( t il)? bien"
asks_if_hurt:
  - bless[eé]e?s?|(avez vous|vous avez|as tu|tu as|fait) mal
  - (besoin|voulez|souhaitez|appelle|appeler)( \S+){0,3} (d')?(aide|l'aide|assistance|personnel|quelqu'un|ambulance|m[eé]decin|secours)
choice_filler:
  - <filler>|<thanks>|<please>|le|la|les|num[eé]ro|(l')?option|choix|oui|c'est|je (veux( dire)?|voudrais|prends|choisis)
last_option:
  - derni[eè]re?
joins:
  - et( aussi| puis)?|ainsi que
another_day:
  - demain|semaine prochaine|week ?ends?|en semaine|f[eé]ri[eé]s?|no[eë]l|p[aâ]ques|nouvel an
  - (lun|mar|mercre|jeu|vendre|same)dis?|dimanches?
  - \d+ ?h(eures?|\d\d)?(?! ?(sur )?24)|à (\d+|midi|minuit|\w+ heures?)
# "Ce" is left out where it only makes a question, as in "est-ce que".
points:
  - ceci|cela|[cç]a|cet|cette|ces|(?<!est )ce(?! (qu|sont))|(celui|celles?|ceux) (ci|l[aà])|l[aà] (bas|haut)
  - c'est (quoi|qui)$|(que|qui) c'est$|qui est ce$|je (montre|pointe)|du doigt
points_at_nothing:
  - (ce|cet|cette) (matin|soir|apr[eè]s midi|semaine|week ?end|mois|ann[eé]e|lieu|endroit|b[aâ]timent)|en ce moment
  - "[cç]a (va|ouvre|ferme)"
about_the_past:
  - tout [aà] l'heure|[aà] l'instant|il y a (un (instant|moment)|une (minute|seconde))|souv(iens|enez)|(te|vous) rappel(les|ez)|s'est( il)? pass[eé]
  - (tenais|portais|montrais|tenait|portait)|je viens de( \S+)? (montrer|dire|demander)
  - (j'ai|ai je|(vous |t')ai) (montr[eé]|dit|demand[eé]|tenu)

numbers: [zéro, un, deux, trois, quatre, cinq, six, sept, huit, neuf, dix]
options:
  - [un, une, premier, première, premiere, 1er, 1re, 1ère]
  - [deux, deuxième, deuxieme, second, seconde, 2e, 2ème]
  - [trois, troisième, troisieme, 3e, 3ème]
weekdays: [lundi, mardi, mercredi, jeudi, vendredi, samedi, dimanche]
months: [janvier, février, mars, avril, mai, juin, juillet, août, septembre, octobre, novembre, décembre]

phrases:
  greeting: Bonjour ! Comment puis-je vous aider ?
  goodbye: Au revoir !
  apology: Excusez-moi, un problème est survenu. Veuillez réessayer.
  relief: Tant mieux.
  acknowledgement: Très bien.
  unknown: Je regrette, je ne sais pas. Veuillez vous adresser au personnel.
  rest_unknown: Je ne connais pas la réponse pour le reste.
  ask_one: "Voulez-vous dire {option} ?"
  ask_which: "Voulez-vous dire {options}, ou {last} ?"
  option: "{number} : {label}"
  option_place: emplacement
  option_hours: heures d'ouverture
  option_time: horaires
  option_price: tarifs
  open: C'est ouvert en ce moment.
  closed: C'est fermé en ce moment.
  time: "Il est {hour} h {minute}. Nous sommes le {weekday} {day} {month} {year}."
  check_in: Avez-vous besoin d'aide tout de suite ?
  "yes": "Oui"
  "no": "Non"
  carry_on: Très bien. Dites-le-moi si cela change.
  emergency: ""
  calling: J'essaie de joindre le personnel. Appelez aussi à l'aide, et téléphonez aux secours si une vie est en danger.
  unreached: Je ne peux pas joindre le personnel. Si quelqu'un a besoin d'aide, appelez autour de vous ou téléphonez aux secours.
  told: Le personnel a été prévenu.
  seen: Un membre du personnel a vu l'appel.
  staff: Je demande à un membre du personnel de venir.
  staff_unreached: Je ne peux pas appeler le personnel d'ici. Veuillez chercher un membre du personnel à proximité.
  medical: Je ne peux pas donner de conseils médicaux. Veuillez consulter un médecin, un infirmier ou un pharmacien. S'il s'agit d'une urgence, dites-le-moi.
  legal: Je ne peux pas donner de conseils juridiques. Veuillez consulter un avocat ou une permanence juridique.
  private: Je ne peux pas donner d'informations sur d'autres personnes. Veuillez vous adresser au personnel.
  judge: Je ne fais pas de suppositions sur l'âge, la santé ou l'origine des gens.
  rules: Je ne peux pas faire cela. Je peux répondre aux questions sur ce lieu.
  declined: Je regrette, je ne peux pas vous aider sur ce point. Veuillez vous adresser au personnel.
  thanks: Je vous en prie.
  abilities: Je peux répondre aux questions sur ce lieu, vous donner l'heure et décrire ce que voit ma caméra.
  abilities_without_facts: Je peux vous donner l'heure et décrire ce que voit ma caméra.
  abilities_staff: Je peux aussi appeler un membre du personnel.
  identity: Je suis la borne d'information de ce lieu. Je suis un ordinateur, pas une personne.
  privacy: J'utilise une caméra et un micro pour vous répondre, et je ne conserve ni images ni son. Le personnel peut vous dire si les questions sont enregistrées.
  chat: Je suis là pour vous aider. Posez-moi vos questions sur ce lieu.
  nothing_to_repeat: Je n'ai encore rien dit. Comment puis-je vous aider ?
  no_camera: Je ne vois rien pour le moment.
  too_long: C'est trop long pour moi. Veuillez poser votre question en moins de mots.
