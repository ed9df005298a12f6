# Polish. en.yaml explains the patterns. Accents may be left out.
# "No" means "well" or "yeah", so it counts only before another word.

voice: pl_PL-gosia-medium

words:
  filler: ["y+", "e{2,}", "h+m+", "m+h+m+", aha, ach, och]
  assent: [tak, dobrze, dobra, ok, okej, jasne, rozumiem, "w porz[aą]dku", super, "[sś]wietnie", "w[lł]a[sś]nie"]
  thanks: ["(bardzo )?dzi[eę]kuj(e|ę|emy)( bardzo)?", "dzi[eę]ki"]
  please: ["prosz[eę]"]
  anybody: [<please>, szybko, natychmiast, halo, ludzie, "(o )?bo[zż]e", "b[lł]agam"]
  well: [dobrze, ok, okej, "w porz[aą]dku"]
  yes_word: [tak, owszem, "oczywi[sś]cie", jasne, pewnie, "dok[lł]adnie", "zgadza si[eę]", chyba tak, "my[sś]l[eę] [zż]e tak"]
  no_word: [nie, raczej nie, chyba nie, wcale nie, niezbyt, "nie s[aą]dz[eę]"]
  halt: [stop, "przesta[nń]( m[oó]wi[cć])?", "przesta[cć]( m[oó]wi[cć])?", "(po|za)?czeka(j|[cć])", "chwil(eczk|k)?[eę]", cisza, "(b[aą]d[zź] )?cicho", wystarczy, "do[sś][cć]", "dosy[cć]"]
  farewell: ["do (widzenia|zobaczenia|jutra)", dowidzenia, dobranoc, "[zż]egna[jm]", na razie, pa pa, "mi[lł]ego (dnia|wieczoru)"]

backchannel:
  - (no )?(<filler>|<assent>)( (<filler>|<assent>)){0,4}
stop:
  - ((<please>|dobra|dobrze|ok|nie|ju[zż]) ){0,2}<halt>( (<halt>|<please>|ju[zż]|<thanks>)){0,4}
# "Cześć" and "hej" also greet, and "pa" and "papa" are fathers elsewhere.
goodbye:
  - (no )?((<assent>|<thanks>|to|i) ){0,4}<farewell>( (i )?(<farewell>|<thanks>)){0,2}
says_yes:
  - ((no|<filler>) ){0,2}<yes_word>( (<yes_word>|(po)?<please>|<thanks>|jest|o to chodzi)){0,4}
says_no:
  - ((no|<filler>) ){0,2}<no_word>( (<no_word>|<thanks>)){0,4}
  - (nie )?nie trzeba( <thanks>)?
says_neither:
  - (nie )?([zż]ad(en|n[aeą])( z (nich|tych))?|nic( z tego)?|co[sś] innego|niewa[zż]ne|ani (to|jedno) ani (to|drugie))( <thanks>)?

call_for_help:
  - (<anybody> ){0,3}(pomocy|ratunku|na pomoc|pom[oó][zż](cie)?( mi| nam)?|niech (mi )?kto[sś] (mi )?pomo[zż]e)( (pomocy|ratunku|<anybody>))*
  - (<anybody> ){0,3}potrzebuj(e|ę|emy)( pilnie)? (pomocy|karetki)( <anybody>){0,3}
  - (<anybody> ){0,3}(wezw(ij(cie)?|a[cć])|(za)?dzwo(ni[cć]|[nń](cie)?) (po|na)) (pomoc|karetk[eę]|pogotowie|lekarza|policj[eę])( <anybody>){0,3}
  - (<anybody> ){0,3}(to (jest )?)?nag[lł]y (wy|przy)padek
  - nie mog[eę] (oddycha[cć]|wsta[cć]|si[eę] (ruszy[cć]|podnie[sś][cć]))|jestem rann[ay]|krwawi[eę]|dusz[eę] si[eę]|upad[lł][ae]m

# Without its comma, "Nie, czuję się dobrze" is its opposite. That counts as unwell, unless thanks follow.
says_unwell:
  - nie (czuj[eę] si[eę]|jest)( (zbyt|za))? <well>(?! dzi[eę]k)|(niezbyt|nie za|nie bardzo) dobrze|nie najlepiej
  - niedobrze|[zź]le|s[lł]abo|kr[eę]ci mi si[eę]|(?<!nie )jestem rann[ay]
  - (?<!nic nie )(?<!nic mnie nie )bol[ią]
says_well:
  - (?<!nie )wszystko( jest)? <well>|(czuj[eę] si[eę]|(?<!wszystko )jest) <well>|^w porz[aą]dku|dobrze si[eę] czuj[eę]
  - nic (mi )?(nie jest|si[eę] nie sta[lł]o)|nic (mnie )?nie boli|nie ma problemu|nie jestem rann[ay]
asks_if_well:
  - wszystko( jest)? <well>|dobrze si[eę]( pani?)? czuje(sz)?|czuje(sz)? si[eę]( pani?)? dobrze
asks_if_hurt:
  - rann[aiy]|co[sś]( \S+){0,2} (boli|sta[lł]o)
  - (potrzeb\w+|wezwa[cć]|zawo[lł]a[cć])( \S+){0,3} (pomocy?|personel|obs[lł]ug[eę]|kogo[sś]|karetk\w|lekarza?)
choice_filler:
  - <filler>|<thanks>|(po)?<please>|numer|opcj[aeę]|ten|ta|t[eęą]|to(?= )|tak|no(?= )|chodzi( mi)? o|chc[eę]|wybieram
last_option:
  - ostatni[aeą]?|ostatniego
joins:
  - (i|a) (jeszcze|tak[zż]e|te[zż])|oraz|poza tym|(?-i:i)|a(?= (gdzie|kiedy|czy|jak|ile|co) )
another_day:
  - jutr[oa]|pojutrze|przysz[lł]ym tygodniu|weekend\w*|[sś]wi[eę]t[oa]|wielkanoc\w*|bo[zż]e narodzenie|wigili\w|dni (robocze|powszednie)
  - (poniedzia[lł]|wtor|czwart|pi[aą]t)(ek|k\w+)|([sś]rod|sobot|niedziel)[aeęy]
  - o (godzinie )?(\d+|(pierwsz|drugi|trzeci|czwart|pi[aą]t|sz[oó]st|si[oó]dm|[oó]sm|dziewi[aą]t|dziesi[aą]t|\w+nast|dwudziest)ej)
# "To" mostly just links words, so it points only in a few phrases.
points:
  - ten|ta|te|t[eęą]|tego|tej|tym|tamt(en|[aeoęą]|ego|ej)|(co|kto) to|to$|to (tutaj|tam|jest$)
  - co (tu|tutaj|tam) (jest( napisane)?|pisze)$|(wskazuj|pokazuj)[eę]
points_at_nothing:
  - (ten|tym|tego) (weekend|tygodni[ua]|miesi[aą]c[ua]|roku|miejsc[ua]|budyn(ek|ku))|tej chwili
about_the_past:
  - przed (chwil[aą]|momentem)|(chwil[eę]|minut[eę]|moment) temu|pami[eę]ta(sz)?|co si[eę] sta[lł]o
  - (trzyma|pokaza|pokazywa|powiedzia|m[oó]wi|pyta)[lł][ae]m|mia[lł][ae]m (na sobie|w r[eę](ce|ku))|widzia[lł][ae][sś]

numbers: [zero, jeden, dwa, trzy, cztery, pięć, sześć, siedem, osiem, dziewięć, dziesięć]
options:
  - [jeden, jedna, jedno, jedynka, jedynkę, jedynke, pierwszy, pierwsza, pierwsze, pierwszą, pierwszego]
  - [dwa, dwie, dwójka, dwojka, dwójkę, dwojke, drugi, druga, drugie, drugą, drugiego]
  - [trzy, trójka, trojka, trójkę, trojke, trzeci, trzecia, trzecie, trzecią, trzeciego]
weekdays: [poniedziałek, wtorek, środa, czwartek, piątek, sobota, niedziela]
months: [stycznia, lutego, marca, kwietnia, maja, czerwca, lipca, sierpnia, września, października, listopada, grudnia]

# These avoid "pan" and "pani", and the past tense, which would give somebody a gender.
phrases:
  greeting: Dzień dobry! W czym mogę pomóc?
  goodbye: Do widzenia!
  apology: Przepraszam, coś poszło nie tak. Proszę spróbować ponownie.
  relief: Cieszę się.
  acknowledgement: Dobrze.
  unknown: Niestety nie wiem. Proszę zapytać kogoś z personelu.
  rest_unknown: Na resztę pytania nie znam odpowiedzi.
  ask_one: "Czy chodzi o to: {option}?"
  ask_which: "O co chodzi: {options}, czy {last}?"
  option: "{number}: {label}"
  option_place: lokalizacja
  option_hours: godziny otwarcia
  option_time: godziny
  option_price: ceny
  open: Teraz jest otwarte.
  closed: Teraz jest zamknięte.
  time: "Jest godzina {hour}:{minute}. Dziś jest {weekday}, {day} {month} {year} roku."
  check_in: Czy potrzebna jest teraz pomoc?
  "yes": "Tak"
  "no": "Nie"
  carry_on: Dobrze. Proszę dać mi znać, jeśli to się zmieni.
  emergency: ""
  calling: Próbuję skontaktować się z personelem. Proszę też głośno wołać o pomoc, a w razie zagrożenia życia zadzwonić pod numer alarmowy.
  unreached: Nie mogę skontaktować się z personelem. Jeśli ktoś potrzebuje pomocy, proszę głośno wołać lub zadzwonić pod numer alarmowy.
  told: Personel został powiadomiony.
  seen: Ktoś z personelu zobaczył wezwanie.
  staff: Proszę kogoś z personelu o podejście.
  staff_unreached: Nie mogę stąd wezwać personelu. Proszę poszukać kogoś z personelu w pobliżu.
  medical: Nie mogę udzielać porad medycznych. Proszę zapytać lekarza, pielęgniarkę lub farmaceutę. Jeśli to nagły wypadek, proszę mi powiedzieć.
  legal: Nie mogę udzielać porad prawnych. Proszę zwrócić się do prawnika lub punktu porad prawnych.
  private: Nie mogę podawać informacji o innych osobach. Proszę zapytać kogoś z personelu.
  judge: Nie zgaduję niczyjego wieku, stanu zdrowia ani pochodzenia.
  rules: Nie mogę tego zrobić. Mogę odpowiadać na pytania o to miejsce.
  declined: Niestety nie mogę w tym pomóc. Proszę zapytać kogoś z personelu.
  thanks: Proszę bardzo.
  abilities: Mogę odpowiadać na pytania o to miejsce, podać godzinę i opisać, co widzi moja kamera.
  abilities_without_facts: Mogę podać godzinę i opisać, co widzi moja kamera.
  abilities_staff: Mogę też wezwać kogoś z personelu.
  identity: Jestem tutejszym kioskiem informacyjnym. Jestem komputerem, a nie człowiekiem.
  privacy: Do odpowiadania używam kamery i mikrofonu, ale nie zapisuję obrazu ani dźwięku. Personel może powiedzieć, czy pytania są rejestrowane.
  chat: Chętnie pomogę. Proszę pytać o wszystko, co dotyczy tego miejsca.
  nothing_to_repeat: Na razie nie mam czego powtórzyć. W czym mogę pomóc?
  no_camera: W tej chwili nic nie widzę.
  too_long: To dla mnie za długie. Proszę zapytać krócej.
