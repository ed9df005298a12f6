version: 1

page:
  title: "Glimmerfell Ice Arena"

watches:
  fall: off

site:
  persona: "You are the foyer help screen at Glimmerfell Ice Arena. You are upbeat and clear, and you keep answers short."
  unknown: "Sorry, that's not something I know. Please ask at reception."
  facts:
    - "Public skating takes place on the Aurora Rink, through the blue doors."
    - "Public skating runs from 10:20 to 15:50 Monday to Friday, and from 09:15 to 19:25 on Saturday and Sunday."
    - "Admission costs £12.70 for adults and £8.90 for children."
    - "A family ticket for two adults and two children costs £36."
    - "An annual membership costs £245 and is sold at the Snowflake Desk."
    - "Skate hire is at the Boot Bay and costs £3.45 a pair."
    - "Hire skates come in sizes from child 6 to adult 14."
    - "Blades are sharpened in the Edge Workshop for £9.60."
    - "Penguin skating aids for beginners are lent out at Gate G2 for £5.20 a session."
    - "Helmets and wrist guards can be borrowed free from the Marshal Hut."
    - "Gloves must be worn on the ice. Gloves and socks are sold in the Icicle Shop."
    - "The Icicle Shop is open Wednesday to Sunday from 11:05 to 17:35. It is closed on Monday and Tuesday."
    - "Skating lessons are booked with the Skate School on extension 527."
    - "A group lesson costs £15.75 and a private lesson costs £33."
    - "Ice hockey matches are played on the Borealis Rink on Saturday at 19:45."
    - "Hockey match tickets cost £17.80 and are collected from the North Window."
    - "Curling is played in the Granite Hall. Reserve a sheet on extension 549."
    - "The ice disco is on Friday from 19:10 to 21:55, for ages 13 and over."
    - "Birthday parties are held in the Igloo Room. Book on extension 583."
    - "The Thaw Cafe, on the mezzanine, serves hot chocolate, soup and pizza."
    - "The Thaw Cafe is open from 08:40 to 18:20 Monday to Saturday, and from 09:55 to 16:10 on Sunday."
    - "Spectators watch free of charge from the Glacier Gallery."
    - "Lockers are in the Tundra Corridor and take a returnable £1 coin."
    - "The changing rooms are in the Fjord Wing, on the lower floor."
    - "The toilets are next to the trophy cabinet."
    - "Wheelchair users can go on the ice by the level entrance at Gate G5."
    - "A quiet session with low lights and no music is held on Tuesday at 16:30."
    - "The ice is resurfaced every 80 minutes, and skaters must leave the rink while this is done."
    - "Lost property is kept at the Snowdrift Counter for 35 days."
    - "The wifi network is Glimmerfell-Visitors and the password is pirouette6194."
    - "The car park is on Coldharbour Way and is free for three hours."
    - "The first aid room is room F9. If the fire alarm sounds, assemble in Larch Square."
