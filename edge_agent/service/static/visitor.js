import { drawPicture, element, every, request, setText } from "/common.js";

const STATES = { starting: "Starting", asleep: "Ready", listening: "Listening", speaking: "Speaking" };
const FORGET_TYPING_MS = 60000;
const DOUBLE_TAP_MS = 700;
let refusal = "";
let typedAt = 0;
let visit = null;
let offered = "";

function notice(view) {
  if (view.state === "starting") return "";
  if (!view.camera) return "The camera is off. You can still type.";
  if (!view.microphone && !view.loudspeaker) return "No sound: type, and read my answers";
  if (!view.microphone) return "No microphone: please type";
  return view.loudspeaker ? "" : "No loudspeaker: read my answers";
}

async function send(text) {
  try {
    await request("/say", { method: "POST", body: JSON.stringify({ text }) });
    refusal = "";
  } catch {
    refusal = "That did not get through. Please try again.";
  }
  return !refusal;
}

function offer(labels) {
  // Buttons that were replaced at each poll would lose a touch that had begun on one.
  if (offered === (offered = JSON.stringify(labels))) return;
  const buttons = labels.map((label, index) => {
    const button = document.createElement("button");
    button.textContent = label;
    button.dataset.number = index + 1;
    button.addEventListener("click", async () => {
      for (const each of buttons) each.disabled = true;
      await send(label);
      setTimeout(() => buttons.forEach((each) => (each.disabled = false)), DOUBLE_TAP_MS);
    });
    return button;
  });
  element("options").replaceChildren(...buttons);
}

function show(view) {
  const { dataset } = document.body;
  const idle = view.state === "asleep" && !view.thinking;
  // What one visitor left half typed is not for the next.
  const replaced = visit && view.visit !== visit;
  if (replaced || (idle && (dataset.state !== "asleep" || performance.now() - typedAt > FORGET_TYPING_MS))) {
    element("text").value = refusal = "";
  }
  visit = view.visit;
  dataset.state = view.thinking ? "thinking" : view.state;
  dataset.hearing = view.hearing;
  dataset.camera = view.camera;
  setText("title", view.title);
  setText("state", view.thinking ? "Thinking" : STATES[view.state]);
  setText("heard", view.heard);
  setText("caption", view.caption);
  offer(view.options ?? []);
  setText("alternatives", view.microphone ? "or just talk to me" : "or type a question");
  setText("notice", refusal || notice(view));
  element("notice").hidden = !element("notice").textContent;
  for (const hint of element("hints").children) {
    hint.classList.toggle("seen", hint.dataset.kinds.split(" ").includes(view.gesture));
  }
}

element("text").addEventListener("input", () => (typedAt = performance.now()));
element("ask").addEventListener("submit", async (event) => {
  event.preventDefault();
  const text = element("text").value.trim();
  if (text && (await send(text))) element("text").value = "";
});
// A browser's menu is a way out of the kiosk.
document.addEventListener("contextmenu", (event) => event.preventDefault());

every(
  100,
  async () => show(await (await request("/view")).json()),
  () => show({ title: element("title").textContent, state: "starting", heard: "", caption: "", camera: false }),
);
every(50, async () => {
  await drawPicture(element("mirror"));
  element("backdrop").getContext("2d").drawImage(element("mirror"), 0, 0, 32, 18);
});
