export const element = (id) => document.getElementById(id);

// The page's own token, if it was opened with one, goes with each request.
export async function request(path, options = {}) {
  const response = await fetch(path + location.search, { signal: AbortSignal.timeout(5000), ...options });
  if (!response.ok) throw new Error((await response.json()).error);
  return response;
}

// Each round waits for the last, so a slow kiosk is never buried in requests.
export async function every(ms, work, failed = () => {}) {
  for (;;) {
    let wait = ms;
    try {
      await work();
    } catch {
      failed();
      wait = 1000;
    }
    await new Promise((done) => setTimeout(done, wait));
  }
}

export async function drawPicture(canvas) {
  const picture = await createImageBitmap(await (await request("/picture")).blob());
  if (canvas.width !== picture.width || canvas.height !== picture.height) {
    Object.assign(canvas, { width: picture.width, height: picture.height });
  }
  canvas.getContext("2d").drawImage(picture, 0, 0);
  picture.close();
}

// Whatever a visitor or the model says is only ever set as text.
export function setText(id, text) {
  if (element(id).textContent !== text) element(id).textContent = text;
}
