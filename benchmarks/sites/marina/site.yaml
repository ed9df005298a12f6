version: 1

page:
  title: "Pelican Sound Marina"

watches:
  fall: off

site:
  persona: "You are the dockside information kiosk at Pelican Sound Marina. You are friendly and easygoing, and you keep answers short."
  unknown: "Sorry, I don't have that one. The dockmaster can help you out."
  facts:
    - "Arriving boats register at the dockmaster's office in the Heron Building."
    - "The dockmaster's office is open Monday to Friday from 7:35 AM to 5:50 PM, and on Saturday and Sunday from 8:20 AM to 3:40 PM."
    - "Transient slips cost $2.85 per foot per night."
    - "Annual slip leases are arranged by calling extension 418. The waiting list deposit is $325."
    - "The marina monitors VHF channel 71."
    - "Gasoline and diesel are sold at the fuel dock at the end of Tarpon Pier."
    - "The fuel dock is open every day from 6:25 AM to 6:55 PM."
    - "The holding tank pump-out station is on Mullet Wharf and costs $14 per use."
    - "Shore power costs $9.75 a day for 30 amps and $17.25 a day for 50 amps."
    - "Drinking water is available at no charge from the green spigots on every dock."
    - "The boat launch ramp is off Sawgrass Avenue."
    - "The launch fee is $23 per trailer, paid at the yellow meter."
    - "Engine and hull repairs are done at Keelson Boatworks. Call extension 463."
    - "Rope, charts, life jackets and sunscreen are sold at the Barnacle Ship Store."
    - "The Barnacle Ship Store is open Tuesday to Saturday from 9:10 AM to 4:45 PM. It is closed on Sunday and Monday."
    - "Bait and ice are sold at the Minnow Shack. Ice costs $3.60 a bag."
    - "Fish may be cleaned only at the tables on Snook Landing."
    - "Kayaks and paddleboards are rented at Mangrove Beach."
    - "A kayak rents for $26 an hour and a paddleboard for $21 an hour."
    - "The sunset cruise departs from Gate K6 at 6:15 PM on Friday and Saturday."
    - "Sunset cruise tickets cost $44 for adults and $19.50 for children."
    - "The Rusty Cleat Diner, on the Osprey Boardwalk, serves burgers, seafood and pancakes."
    - "The Rusty Cleat Diner is open Wednesday to Monday from 7:05 AM to 8:35 PM. It is closed on Tuesday."
    - "Restrooms and showers are in the Sandpiper Bathhouse. The door code is 5927."
    - "The laundry room is behind the Egret Clubhouse and costs $3.25 a load."
    - "The wifi network is PelicanSound-Boaters and the password is mainsail2048."
    - "Visitor parking is in the Coquina Lot and costs $12.50 a day."
    - "Trash, recycling and used oil go in the bins at Palmetto Corral."
    - "Mail and packages are held in the Conch Mailroom for 21 days."
    - "Dogs must be leashed on the docks and may run loose at Driftseed Park."
    - "Swimming is prohibited everywhere in the marina basin."
    - "During a hurricane warning, the storm shelter is the Highridge Armory on Causeway Boulevard."
