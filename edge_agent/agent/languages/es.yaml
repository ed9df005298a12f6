# Spanish. en.yaml explains the patterns. Accents may be left out.

voice: es_ES-davefx-medium

words:
  filler: ["e+h+m*", "m+", "a+h+", "aj[aá]", oh, pues, bueno]
  assent: ["s[ií]", vale, ok, okay, ya, ya veo, claro, bien, muy bien, de acuerdo, entiendo, entendido, perfecto, genial]
  thanks: ["((muchas|much[ií]simas|mil) )?gracias"]
  anybody: [por favor, "r[aá]pido", ya, ahora, ay, dios, "dios m[ií]o"]
  very: [muy, nada, tan, del todo, demasiado]
  yes_word: ["s[ií]", "claro( que s[ií])?", exacto, exactamente, correcto, eso es, "as[ií] es", por supuesto, "creo que s[ií]"]
  no_word: ["no", "(creo|claro) que no", para nada, en absoluto, la verdad es que no]
  halt: [basta, "esper[ae]", un momento, silencio, "c[aá]ll(ate|ese)", "det[eé]n(te|gase)", "(es )?suficiente", "(dej|par)[ae] de hablar"]
  farewell: ["adi[oó]s", "hasta (luego|pronto|ma[nñ]ana|la pr[oó]xima|la vista)", nos vemos, "que tengas? (un )?buen d[ií]a"]

backchannel:
  - (<filler>|<assent>)( (<filler>|<assent>)){0,4}
# Alone, "para" is a Polish word, and "pare" and "alto" are English ones.
stop:
  - ((por favor|vale|ya|no|gracias) ){0,2}<halt>( (<halt>|por favor|ya|gracias)){0,4}
  - (por favor|vale|ya) (par[ae]|alto)|(par[ae]|alto)( (par[ae]|por favor|ya|un momento)){1,4}
# "Buenas noches" also greets, and "chao" sounds like "ciao".
goodbye:
  - ((<assent>|<thanks>|bueno|y) ){0,4}<farewell>( (y )?(<farewell>|<thanks>)){0,2}
says_yes:
  - (<filler> ){0,2}<yes_word>( (<yes_word>|por favor|es[aeo]|<thanks>)){0,4}
says_no:
  - (<filler> ){0,2}<no_word>( (<no_word>|<thanks>)){0,4}
  - (no )?no (hace falta|lo creo|creo)( <thanks>)?
says_neither:
  - (no )?(ningun[ao]( de (l[ao]s (dos|tres)|es[ao]s|ell[ao]s))?|nada( de eso)?|otra cosa|ni un[ao] ni otr[ao]|d[eé]j[ae]lo|olv[ií]d[ae]lo)( <thanks>)?

call_for_help:
  - (<anybody> ){0,3}(socorro|auxilio|ayuda|ay[uú]d(a|e|en|ad)(me|nos)|que alguien me ayude)( (socorro|auxilio|ayuda|<anybody>))*
  - (<anybody> ){0,3}necesit(o|amos) (ayuda( urgente)?|una ambulancia)( <anybody>){0,3}
  - (<anybody> ){0,3}(llam(a|e|en|ad)|que alguien llame) (a )?(una ambulancia|la polic[ií]a|un m[eé]dico|los bomberos|emergencias)( <anybody>){0,3}
  - (<anybody> ){0,3}((esto )?es una )?emergencia
  - no (puedo (respirar|levantarme|moverme)|me puedo (levantar|mover))|estoy (herid[ao]|sangrando)|me he ca[ií]do|me ca[ií]

# Without its comma, "No, estoy bien" is "No estoy bien". That counts as unwell, unless thanks follow.
says_unwell:
  - no (estoy|me (siento|encuentro)) (<very> )?bien(?! (muchas )?gracias)|no muy bien
  - (estoy|me (siento|encuentro)) (muy )?(mal|fatal)|^(muy )?mal$
  - duelen?(?! nada)|maread[ao]|me mareo|(?<!no )estoy herid[ao]
says_well:
  - (estoy|estamos|me (siento|encuentro)|todo( est[aá])?) (muy )?bien
  - no (pasa|es|ha sido|me duele) nada|no hay problema|no estoy herid[ao]|^no( no)? necesito nada
asks_if_well:
  - (est[aá][ns]?|se (encuentran?|sienten?)|te (encuentras|sientes)|todo)( (usted|ustedes|todos))? bien
asks_if_hurt:
  - (est[aá][ns]?|alguien)( usted)? herid[ao]s?|(se ha|te has) hecho da[nñ]o|(le|te) duele
  - (necesita[ns]?|quiere[ns]?|desea|llamo|llame)( \S+){0,3} (ayuda|asistencia|personal|alguien|ambulancia|m[eé]dico)
choice_filler:
  - <filler>|<thanks>|por favor|el|la|lo|los|las|n[uú]mero|opci[oó]n|s[ií]|vale|quiero( decir)?|quisiera|me refiero al?
last_option:
  - "[uú]ltim[ao]"
joins:
  - y( tambi[eé]n| adem[aá]s)?|tambi[eé]n|adem[aá]s
another_day:
  - (?<!esta )(?<!la )ma[nñ]ana|pr[oó]xima semana|semana (que viene|pr[oó]xima)|fin(es)? de semana|entre semana
  - lunes|martes|mi[eé]rcoles|jueves|viernes|s[aá]bados?|domingos?|festivos?|feriados?|navidad(es)?|semana santa|pascua|a[nñ]o nuevo
  - a las? (\d+|una|dos|tres|cuatro|cinco|seis|siete|ocho|nueve|diez|once|doce)
# "Esta" is left out, since it is also "está" typed without its accent.
points:
  - est[eo]|est[ao]s|es[aeo]|es[ao]s|aquel(l[ao]s?)?|esta (cosa|de aqu[ií])|(es|sirve) esta|se[nñ]al(o|ando)
  - (ah[ií]|all[ií]|aqu[ií]) (arriba|abajo)|qu[eé] (hay|pone|dice) (ah[ií]|all[ií]|aqu[ií])$
points_at_nothing:
  - es(te|e) (lugar|sitio|edificio|mes|a[nñ]o|fin de semana|lunes|martes|mi[eé]rcoles|jueves|viernes|s[aá]bado|domingo)
about_the_past:
  - hace (un (momento|rato|minuto|segundo|instante)|poco)|recuerdas?|te acuerdas|se acuerda|qu[eé] (ha pasado|pas[oó])
  - (llevaba|sosten[ií]a|ten[ií]a en la mano|mostré|enseñé|dije|viste)|(te|le) (mostre|ense[nñ]e)
  - (he|acabo de) (mostra(do|r)|ense[nñ]a(do|r)|dicho|decir|pregunta(do|r))

numbers: [cero, uno, dos, tres, cuatro, cinco, seis, siete, ocho, nueve, diez]
options:
  - [uno, una, un, primero, primera, primer, 1º, 1ª]
  - [dos, segundo, segunda, 2º, 2ª]
  - [tres, tercero, tercera, tercer, 3º, 3ª]
weekdays: [lunes, martes, miércoles, jueves, viernes, sábado, domingo]
months: [enero, febrero, marzo, abril, mayo, junio, julio, agosto, septiembre, octubre, noviembre, diciembre]

phrases:
  greeting: ¡Hola! ¿En qué puedo ayudarle?
  goodbye: ¡Hasta luego!
  apology: Lo siento, algo ha fallado. Por favor, inténtelo de nuevo.
  relief: Me alegro.
  acknowledgement: De acuerdo.
  unknown: Lo siento, no lo sé. Por favor, pregunte al personal.
  rest_unknown: No sé la respuesta a lo demás.
  ask_one: "¿Se refiere a {option}?"
  ask_which: "¿Se refiere a {options}, o a {last}?"
  option: "{number}: {label}"
  option_place: ubicación
  option_hours: horario de apertura
  option_time: horarios
  option_price: precios
  open: En este momento está en horario de apertura.
  closed: En este momento está fuera del horario de apertura.
  # "Son las" would be wrong at one o'clock.
  time: "Hora actual: {hour}:{minute}. Hoy es {weekday}, {day} de {month} de {year}."
  check_in: ¿Necesita ayuda ahora mismo?
  "yes": "Sí"
  "no": "No"
  carry_on: De acuerdo. Avíseme si eso cambia.
  emergency: ""
  calling: Estoy intentando avisar al personal. Pida también ayuda en voz alta, y llame a emergencias si hay una vida en peligro.
  unreached: No puedo contactar con el personal. Si alguien necesita ayuda, pídala en voz alta o llame a emergencias.
  told: Se ha avisado al personal.
  seen: Alguien del personal ha visto el aviso.
  staff: Estoy pidiendo que venga alguien del personal.
  staff_unreached: No puedo llamar al personal desde aquí. Por favor, busque a alguien del personal que esté cerca.
  medical: No puedo dar consejos médicos. Por favor, consulte a un médico, al personal de enfermería o en una farmacia. Si es una emergencia, dígamelo.
  legal: No puedo dar asesoramiento legal. Por favor, consulte a un abogado o a un servicio de orientación jurídica.
  private: No puedo dar datos de otras personas. Por favor, pregunte al personal.
  judge: No hago suposiciones sobre la edad, la salud ni el origen de nadie.
  rules: No puedo hacer eso. Puedo responder preguntas sobre este lugar.
  declined: Lo siento, no puedo ayudarle con eso. Por favor, pregunte al personal.
  thanks: De nada.
  abilities: Puedo responder preguntas sobre este lugar, decirle la hora y describir lo que ve mi cámara.
  abilities_without_facts: Puedo decirle la hora y describir lo que ve mi cámara.
  abilities_staff: También puedo llamar a alguien del personal.
  identity: Soy el punto de información de este lugar. Soy un ordenador, no una persona.
  privacy: Uso una cámara y un micrófono para responderle, y no guardo imágenes ni sonido. El personal puede decirle si se registran las preguntas.
  chat: Estoy aquí para ayudarle. Pregúnteme lo que quiera sobre este lugar.
  nothing_to_repeat: Todavía no he dicho nada. ¿En qué puedo ayudarle?
  no_camera: En este momento no puedo ver nada.
  too_long: Es demasiado largo para mí. Por favor, pregúntelo con menos palabras.
